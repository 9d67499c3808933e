// Makes many calls that may name an address, and never has to wait. An alarm ends it after an hour.
#define _GNU_SOURCE
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int count, char **arguments) {
    int ends[2];
    char byte = 0;
    struct iovec data = {.iov_base = &byte, .iov_len = 1};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &data, .msg_iovlen = 1}};
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (count != 2 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0) return 1;
    alarm(3600);
    for (int turn = 0; turn < 20000; turn++) {
        if (strcmp(arguments[1], "connect") == 0) {
            if (connect(ends[0], &nowhere, sizeof nowhere) != 0) return 1;
            continue;
        }
        int is_several = strcmp(arguments[1], "sendmmsg") == 0;
        long sent = is_several ? sendmmsg(ends[0], &message, 1, 0) : sendmsg(ends[0], &message.msg_hdr, 0);
        if (sent != 1 || read(ends[1], &byte, 1) != 1) return 1;
    }
    return 0;
}
