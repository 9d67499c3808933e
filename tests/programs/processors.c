// Prints how many processors it, a thread and a child may use. With NARROW set, it first keeps itself to one.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *print_count(void *who) {
    cpu_set_t set;
    usleep(50000);
    if (sched_getaffinity(0, sizeof set, &set) != 0) exit(1);
    printf("%s: %d\n", (char *)who, CPU_COUNT(&set));
    fflush(stdout);
    return NULL;
}

int main(void) {
    if (getenv("NARROW")) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        if (sched_setaffinity(0, sizeof one, &one) != 0) return 1;
    }
    print_count("main");
    pthread_t thread;
    pthread_create(&thread, NULL, print_count, "thread");
    pthread_join(thread, NULL);
    if (fork() == 0) print_count("child");
    wait(NULL);
    return 0;
}
