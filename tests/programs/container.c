// `container docker CMD...` runs a command with the calls and the capabilities that Docker allows by default.
// `container no-user-namespaces CMD...` runs it as where `user.max_user_namespaces` is 0.

#define _GNU_SOURCE
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof array / sizeof *array)

// From 424 on, a call has one number on every architecture. Older headers lack the names.
enum { IO_URING_SETUP = 425, FSPICK = 433, CLONE3 = 435, PIDFD_GETFD = 438, PROCESS_MADVISE = 440, MOUNT_SETATTR = 442 };

// Of what Docker's profile refuses, this leaves out the calls that administer the machine, such as `reboot`.
static const int REFUSED[] = {
    SYS_unshare, SYS_setns, SYS_mount, SYS_umount2, SYS_pivot_root, MOUNT_SETATTR,
    SYS_kcmp, PIDFD_GETFD, PROCESS_MADVISE, SYS_userfaultfd, SYS_perf_event_open, SYS_bpf,
    SYS_fanotify_init, SYS_open_by_handle_at, SYS_quotactl, SYS_syslog, SYS_clock_settime, SYS_settimeofday,
    SYS_add_key, SYS_request_key, SYS_keyctl,
    SYS_mbind, SYS_get_mempolicy, SYS_set_mempolicy, SYS_migrate_pages, SYS_move_pages,
};

static const int KEPT[] = {
    CAP_AUDIT_WRITE, CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_FSETID, CAP_KILL, CAP_MKNOD,
    CAP_NET_BIND_SERVICE, CAP_NET_RAW, CAP_SETFCAP, CAP_SETGID, CAP_SETPCAP, CAP_SETUID, CAP_SYS_CHROOT,
};

static struct sock_filter code[256];
static unsigned short length;

static void add(unsigned short operation, unsigned value, unsigned char skipped_if_false) {
    code[length++] = (struct sock_filter)BPF_JUMP(operation, value, 0, skipped_if_false);
}

// With `flags`, only if the first argument has one of them.
static void refuse(int call, unsigned flags, int error) {
    add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0);
    add(BPF_JMP | BPF_JEQ | BPF_K, call, flags ? 3 : 1);
    if (flags) {
        add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args), 0);
        add(BPF_JMP | BPF_JSET | BPF_K, flags, 1);
    }
    add(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error, 0);
}

// Docker leaves setuid programs working, which takes root's right to do without `no_new_privs`.
static int install(void) {
    // A filter cannot read this call's flags. libc then uses `clone`.
    refuse(CLONE3, 0, ENOSYS);
    add(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
    struct sock_fprog filter = {length, code};
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) return 0;
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int as_docker(void) {
    for (size_t index = 0; index < COUNT(REFUSED); index++) refuse(REFUSED[index], 0, EPERM);
    // io_uring, and the new calls that mount.
    for (int call = IO_URING_SETUP; call <= FSPICK; call++) refuse(call, 0, EPERM);
    int namespaces = CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER | CLONE_NEWUTS;
    refuse(SYS_clone, namespaces, EPERM);
    if (install()) return -1;
    // Root's next program gets the capabilities of this set.
    for (int capability = 0; geteuid() == 0 && prctl(PR_CAPBSET_READ, capability) >= 0; capability++) {
        int is_kept = 0;
        for (size_t index = 0; index < COUNT(KEPT); index++) is_kept |= KEPT[index] == capability;
        if (!is_kept && prctl(PR_CAPBSET_DROP, capability)) return -1;
    }
    return 0;
}

static int without_user_namespaces(void) {
    refuse(SYS_unshare, CLONE_NEWUSER, ENOSPC);
    refuse(SYS_clone, CLONE_NEWUSER, ENOSPC);
    return install();
}

int main(int count, char **arguments) {
    if (count < 3) return 125;
    int is_docker = !strcmp(arguments[1], "docker");
    if (!is_docker && strcmp(arguments[1], "no-user-namespaces")) return 125;
    if ((is_docker ? as_docker() : without_user_namespaces()) == 0) execvp(arguments[2], arguments + 2);
    perror("container");
    return 125;
}
