// Sends itself many messages, and never has to wait. An alarm ends it after an hour.
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    char byte = 0;
    struct iovec data = {.iov_base = &byte, .iov_len = 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return 1;
    alarm(3600);
    for (int count = 0; count < 20000; count++) {
        if (sendmsg(ends[0], &message, 0) != 1 || read(ends[1], &byte, 1) != 1) return 1;
    }
    return 0;
}
