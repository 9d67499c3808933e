// Reads the wall clock and waits on it in every way that a program can. It is linked statically.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WAIT_MS = 200 };

static struct timespec began;

static void print_day(const char *how, time_t seconds) {
    char day[11];
    strftime(day, sizeof day, "%F", gmtime(&seconds));
    printf("%s %s\n", how, day);
}

static struct timespec deadline_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &began);
    clock_gettime(clock, &time);
    time.tv_nsec += WAIT_MS * 1000000L;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

// A deadline that is not shifted is years away, or years ago.
static void print_wait(const char *how) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long ms = (now.tv_sec - began.tv_sec) * 1000 + (now.tv_nsec - began.tv_nsec) / 1000000;
    printf("%s %s\n", how, ms >= WAIT_MS - 5 ? "waited" : "returned early");
}

static void *in_thread(void *unused) {
    print_day("thread", time(NULL));
    return unused;
}

static void read_clocks(void) {
    struct timespec spec;
    struct timeval val;
    print_day("time", time(NULL));
    gettimeofday(&val, NULL);
    print_day("gettimeofday", val.tv_sec);
    clock_gettime(CLOCK_REALTIME_COARSE, &spec);
    print_day("clock_gettime", spec.tv_sec);
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &spec);
    print_day("SYS_clock_gettime", spec.tv_sec);
    syscall(SYS_gettimeofday, &val, NULL);
    print_day("SYS_gettimeofday", val.tv_sec);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        print_day("fork", time(NULL));
        _exit(0);
    }
    wait(NULL);
}

// Each stop by a tracer is a voluntary context switch.
static void poll_clock(void) {
    struct rusage before, after;
    struct timespec spec;
    getrusage(RUSAGE_THREAD, &before);
    for (int count = 0; count < 10000; count++) clock_gettime(CLOCK_REALTIME, &spec);
    getrusage(RUSAGE_THREAD, &after);
    printf("polling %s\n", after.ru_nvcsw - before.ru_nvcsw < 1000 ? "runs freely" : "is stopped");
}

static void wait_for_timerfd(const char *how, clockid_t clock) {
    int timer = timerfd_create(clock, 0);
    uint64_t count;
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline_on(clock)}, NULL);
    if (read(timer, &count, sizeof count) > 0) print_wait(how);
}

static void wait_for_deadlines(void) {
    // A signal that is ignored makes the kernel start the call again, which must not shift it twice.
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGURG}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = WAIT_MS * 500000L}, NULL);
    struct timespec deadline = deadline_on(CLOCK_REALTIME);
    if (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL) == 0) print_wait("clock_nanosleep");

    sem_t never;
    sem_init(&never, 0, 0);
    deadline = deadline_on(CLOCK_REALTIME);
    if (sem_timedwait(&never, &deadline) != 0 && errno == ETIMEDOUT) print_wait("futex");

    wait_for_timerfd("timerfd", CLOCK_REALTIME);
    wait_for_timerfd("monotonic timerfd", CLOCK_MONOTONIC);

    sigset_t expiry;
    sigemptyset(&expiry);
    sigaddset(&expiry, SIGALRM);
    sigprocmask(SIG_BLOCK, &expiry, NULL);
    timer_create(CLOCK_REALTIME, NULL, &timer);
    timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline_on(CLOCK_REALTIME)}, NULL);
    if (sigwaitinfo(&expiry, NULL) == SIGALRM) print_wait("timer");
}

int main(void) {
    read_clocks();
    poll_clock();
    wait_for_deadlines();
    return 7;
}
