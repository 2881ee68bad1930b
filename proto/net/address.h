/* The parts of an IPv4 or IPv6 socket address. Ports are in network order. */
#ifndef PROTO_NET_ADDRESS_H
#define PROTO_NET_ADDRESS_H

#include <netinet/in.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>

static inline const struct sockaddr_in *as_ipv4(const struct sockaddr_storage *address)
{
    return (const struct sockaddr_in *)address;
}

static inline const struct sockaddr_in6 *as_ipv6(const struct sockaddr_storage *address)
{
    return (const struct sockaddr_in6 *)address;
}

static inline socklen_t address_size(const struct sockaddr_storage *address)
{
    return address->ss_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                          : sizeof(struct sockaddr_in);
}

/* The port is in the same place in both families' addresses. */
static inline in_port_t address_port(const struct sockaddr_storage *address)
{
    in_port_t port;
    memcpy(&port, (const char *)address + offsetof(struct sockaddr_in, sin_port), sizeof port);
    return port;
}

static inline void address_set_port(struct sockaddr_storage *address, in_port_t port)
{
    memcpy((char *)address + offsetof(struct sockaddr_in, sin_port), &port, sizeof port);
}

#endif
