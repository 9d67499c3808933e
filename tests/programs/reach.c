// Does one thing that confinement forbids, to what its arguments name, and exits with 0 if that worked.
// `reach no-landlock CMD...` runs a command as on a kernel without Landlock, and `reach no-namespace CMD...` as
// on one without namespaces. `reach no-mounting CMD...` is Ubuntu 24.04, whose user namespaces cannot mount.
// `reach no-ptrace CMD...` refuses a tracer, and `reach no-getfd CMD...` another process's descriptors, as Docker does.

#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { PIDFD_GETFD = 438, LANDLOCK_CREATE_RULESET = 444 };

static int without(int call, int error, char **command) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return -1;
    return execvp(command[0], command);
}

static int connect_unix(const char *name, int is_abstract) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path + is_abstract, name, sizeof address.sun_path - 2);
    socklen_t length = offsetof(struct sockaddr_un, sun_path) + strlen(name) + 1;
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, length);
}

static int serve_itself(struct sockaddr_in address) {
    int server = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof address;
    struct sockaddr *name = (struct sockaddr *)&address;
    if (bind(server, name, length) || listen(server, 1) || getsockname(server, name, &length)) return -1;
    return connect(socket(AF_INET, SOCK_STREAM, 0), name, length);
}

static int act(const char *action, char **arguments) {
    const char *target = arguments[0];
    struct sockaddr_in loopback = {AF_INET, htons(atoi(target)), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr *address = (struct sockaddr *)&loopback;
    if (!strcmp(action, "no-landlock")) return without(LANDLOCK_CREATE_RULESET, ENOSYS, arguments);
    if (!strcmp(action, "no-namespace")) return without(SYS_unshare, EPERM, arguments);
    if (!strcmp(action, "no-mounting")) return without(SYS_mount, EACCES, arguments);
    if (!strcmp(action, "no-ptrace")) return without(SYS_ptrace, EPERM, arguments);
    if (!strcmp(action, "no-getfd")) return without(PIDFD_GETFD, EPERM, arguments);
    if (!strcmp(action, "tcp")) return connect(socket(AF_INET, SOCK_STREAM, 0), address, sizeof loopback);
    if (!strcmp(action, "serve")) return serve_itself(loopback);
    if (!strcmp(action, "bind")) return bind(socket(AF_INET, SOCK_STREAM, 0), address, sizeof loopback);
    if (!strcmp(action, "udp")) return sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, address, sizeof loopback);
    if (!strcmp(action, "fast-open"))
        return sendto(socket(AF_INET, SOCK_STREAM, 0), "x", 1, MSG_FASTOPEN, address, sizeof loopback);
    if (!strcmp(action, "unix")) return connect_unix(target, 0);
    if (!strcmp(action, "abstract")) return connect_unix(target, 1);
    if (!strcmp(action, "truncate")) return truncate(target, 0);
    if (!strcmp(action, "renice")) return setpriority(PRIO_PROCESS, atoi(target), 19);
    abort();
}

int main(int count, char **arguments) { return count < 3 || act(arguments[1], arguments + 2) < 0; }
