// For LD_PRELOAD: says that the kernel's Landlock has the version in $LANDLOCK_VERSION.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>

enum { LANDLOCK_CREATE_RULESET = 444, ASKS_VERSION = 1 };

long syscall(long number, ...) {
    static long (*real)(long, ...);
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int index = 0; index < 6; index++) arguments[index] = va_arg(list, long);
    va_end(list);
    if (number == LANDLOCK_CREATE_RULESET && (int)arguments[2] == ASKS_VERSION) return atol(getenv("LANDLOCK_VERSION"));
    if (!real) real = dlsym(RTLD_NEXT, "syscall");
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
