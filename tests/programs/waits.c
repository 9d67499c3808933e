// Waits for `argv[1]` milliseconds in every way that Linux offers, and prints how each wait ended.
// The lines are the same for any length, unless a wait ends early or, if it is a long one, late.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long length_ms;
static struct timespec began;
static int silent[2];
static sem_t notified;

static struct timespec span(long ms) { return (struct timespec){ms / 1000, ms % 1000 * 1000000}; }

static struct timespec deadline_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    long nanos = time.tv_nsec + length_ms % 1000 * 1000000;
    return (struct timespec){time.tv_sec + length_ms / 1000 + nanos / 1000000000, nanos % 1000000000};
}

// No machine is slow by ten minutes, and a lost leap is by more.
static void report(const char *how, long result, long expected_ms) {
    int error = result < 0 ? errno : 0;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long ms = (now.tv_sec - began.tv_sec) * 1000 + (now.tv_nsec - began.tv_nsec) / 1000000;
    const char *when = ms < expected_ms - 5 ? "early" : ms > expected_ms + 600000 ? "late" : "on time";
    printf("%s: %ld, %s, %s\n", how, result, strerror(error), when);
    clock_gettime(CLOCK_MONOTONIC, &began);
}

#define WAIT(how, call) report(how, call, length_ms)

static void sleeps(void) {
    struct timespec time = span(length_ms);
    WAIT("nanosleep", syscall(SYS_nanosleep, &time, &time));
    WAIT("clock_nanosleep", clock_nanosleep(CLOCK_BOOTTIME, 0, &time, NULL));
    time = deadline_on(CLOCK_MONOTONIC);
    WAIT("until a monotonic time", clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL));
    time = deadline_on(CLOCK_REALTIME);
    WAIT("until a date", clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL));
    for (int count = 0; count < 200; count++) usleep(100);
    report("brief sleeps", usleep(100), 20);
    report("a bad time", nanosleep(&(struct timespec){0, -1}, NULL), 0);
}

static void polls(void) {
    struct timespec time = span(length_ms);
    struct pollfd polled = {silent[0], POLLIN, POLLIN};
    WAIT("poll", poll(&polled, 1, length_ms) + polled.revents);
    WAIT("ppoll", ppoll(&polled, 1, &time, NULL));
    fd_set set;
    FD_ZERO(&set);
    FD_SET(silent[0], &set);
    struct timeval left = {time.tv_sec, time.tv_nsec / 1000};
    long ready = select(silent[0] + 1, &set, NULL, NULL, &left);
    WAIT("select", ready + FD_ISSET(silent[0], &set) + left.tv_sec + left.tv_usec);
    WAIT("pselect", pselect(0, NULL, NULL, NULL, &time, NULL));
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(epoll, EPOLL_CTL_ADD, silent[0], &event);
    WAIT("epoll_wait", epoll_wait(epoll, &event, 1, length_ms));
    WAIT("epoll_pwait", epoll_pwait(epoll, &event, 1, length_ms, NULL));
    polled = (struct pollfd){silent[1], POLLOUT, 0};
    report("poll of what is ready", poll(&polled, 1, length_ms), 0);
}

static void locks(void) {
    struct timespec time = span(length_ms);
    uint32_t word = 0;
    WAIT("futex", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &time));
    time = deadline_on(CLOCK_MONOTONIC);
    WAIT("futex until", syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, &time, NULL, FUTEX_BITSET_MATCH_ANY));
    time = deadline_on(CLOCK_REALTIME);
    WAIT("semaphore", sem_timedwait(&notified, &time));
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    time = span(length_ms);
    WAIT("sigtimedwait", sigtimedwait(&set, NULL, &time));
}

static void ignore(int signal) { (void)signal; }

static void post(union sigval value) { sem_post(value.sival_ptr); }

static void timers(void) {
    struct timespec time = span(length_ms);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    struct itimerval interval = {.it_value = {time.tv_sec, time.tv_nsec / 1000}};
    sigset_t blocked, open;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGALRM);
    sigprocmask(SIG_BLOCK, &blocked, &open);
    setitimer(ITIMER_REAL, &interval, NULL);
    WAIT("setitimer", sigsuspend(&open));
    alarm(100000);
    report("a cancelled alarm", alarm(0) > 99000, 0);

    timer_t timer;
    siginfo_t info;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_int = 7};
    timer_create(CLOCK_REALTIME, &event, &timer);
    timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline_on(CLOCK_REALTIME)}, NULL);
    sigwaitinfo(&blocked, &info);
    WAIT("a timer's signal", info.si_code == SI_TIMER ? info.si_value.sival_int : 0);
    event = (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = post};
    event.sigev_value.sival_ptr = &notified;
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = time}, NULL);
    WAIT("a timer's thread", sem_wait(&notified));
    struct itimerspec was;
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {100000, 0}}, NULL);
    timer_settime(timer, 0, &(struct itimerspec){0}, &was);
    report("a cancelled timer", was.it_value.tv_sec > 99000, 0);
    report("a bad place for its time", syscall(SYS_getitimer, ITIMER_REAL, 8), 0);
    sigprocmask(SIG_SETMASK, &open, NULL);
}

static void timerfds(void) {
    struct timespec time = span(length_ms);
    struct itimerspec setting = {time, time};
    uint64_t count;
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(timer, 0, &setting, NULL);
    WAIT("timerfd", read(timer, &count, sizeof count));
    struct timespec longer = span(3 * length_ms);
    nanosleep(&longer, NULL);
    timerfd_gettime(timer, &setting);
    long is_whole = read(timer, &count, sizeof count) > 0 && count >= 3 && setting.it_interval.tv_sec == time.tv_sec;
    report("unread ticks", is_whole, 3 * length_ms);
    close(timer);
    timer = timerfd_create(CLOCK_REALTIME, 0);
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline_on(CLOCK_REALTIME)}, NULL);
    WAIT("timerfd until", poll(&(struct pollfd){timer, POLLIN, 0}, 1, -1));

    // A timer belongs to its file, and not to the descriptor or the process that set it.
    struct itimerspec once = {.it_value = time};
    timerfd_settime(timer, 0, &once, NULL);
    int copy = dup(timer);
    close(timer);
    timer = timerfd_create(CLOCK_MONOTONIC, 0);
    WAIT("a timerfd's copy", read(copy, &count, sizeof count));
    timerfd_settime(timer, 0, &once, NULL);
    timerfd_settime(dup(timer), 0, &(struct itimerspec){0}, NULL);
    report("one that its copy disarmed", poll(&(struct pollfd){timer, POLLIN, 0}, 1, 2 * length_ms), 2 * length_ms);
    if (fork() == 0) _exit(timerfd_settime(timer, 0, &once, NULL));
    wait(NULL);
    WAIT("one that a child set", read(timer, &count, sizeof count));

    long fired = 0;
    for (int round = 0; round < 500; round++) {
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000 + round * 5000}, NULL);
        fired += poll(&(struct pollfd){timer, POLLIN, 0}, 1, 3600000);
    }
    report("brief timerfds", fired, 0);
}

static void signal_parent_after(long ms, int signal) {
    if (fork() == 0) {
        struct timespec time = span(ms);
        nanosleep(&time, NULL);
        _exit(kill(getppid(), signal));
    }
}

static void interruptions(void) {
    struct epoll_event event;
    signal_parent_after(length_ms / 2, SIGWINCH);
    WAIT("epoll_wait and an ignored signal", epoll_wait(epoll_create1(0), &event, 1, length_ms));
    wait(NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    struct timespec left = span(1000 * length_ms);
    signal_parent_after(length_ms, SIGUSR1);
    WAIT("nanosleep and a handler", nanosleep(&left, &left));
    report("its time left", left.tv_sec < length_ms && left.tv_sec > length_ms / 2, 0);
    wait(NULL);
}

static void others(void) {
    int pair[2];
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    prctl(PR_SET_DUMPABLE, 0);
    if (fork() == 0) {
        struct timespec time = deadline_on(CLOCK_REALTIME);
        sem_timedwait(&notified, &time);
        _exit(write(pair[1], "x", 1));
    }
    WAIT("the child of one that is not dumpable", read(pair[0], &byte, 1));
    wait(NULL);

    int master = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(master);
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    if (fork() == 0) {
        for (int round = 0; round < 200; round++)
            if (read(master, &byte, 1) != 1 || write(pair[1], &byte, 1) != 1) break;
        _exit(0);
    }
    long answers = 0;
    while (answers < 200 && write(slave, "x", 1) == 1 && poll(&(struct pollfd){pair[0], POLLIN, 0}, 1, 3600000) == 1)
        answers += read(pair[0], &byte, 1);
    report("answers through a terminal", answers, 0);
    wait(NULL);
}

int main(int count, char **arguments) {
    if (count != 2 || pipe(silent) || sem_init(&notified, 0, 0)) return 2;
    length_ms = atol(arguments[1]);
    setvbuf(stdout, NULL, _IONBF, 0);
    clock_gettime(CLOCK_MONOTONIC, &began);
    sleeps();
    polls();
    locks();
    timers();
    timerfds();
    interruptions();
    others();
    return 0;
}
