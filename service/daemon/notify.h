/* systemd's readiness protocol, as sd_notify(3) describes it. libsystemd needs glibc. */
#ifndef SERVICE_DAEMON_NOTIFY_H
#define SERVICE_DAEMON_NOTIFY_H

/* Sends a state such as "READY=1" to $NOTIFY_SOCKET, if that is set. */
void notify_systemd(const char *state);

#endif
