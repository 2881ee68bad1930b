#include "service/daemon/notify.h"

#include "service/common/log.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void notify_systemd(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET");
    if (!path || !*path)
        return;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address.sun_path) {
        log_event(LOG_WARN, "cannot notify systemd: NOTIFY_SOCKET is too long");
        return;
    }
    memcpy(address.sun_path, path, length + 1);
    if (*path == '@') /* the abstract namespace */
        address.sun_path[0] = '\0';

    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    if (sender < 0 ||
        sendto(sender, state, strlen(state), 0, (struct sockaddr *)&address, size) < 0)
        log_event(LOG_WARN, "cannot notify systemd at %s: %s", path, strerror(errno));
    if (sender >= 0)
        close(sender);
}
