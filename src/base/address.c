#include "base/address.h"

#include <arpa/inet.h>

enum { V4_AT = 12, V4_MAPPED_BITS = 96 };

static const uint8_t V4_MAPPED[V4_AT] = {[10] = 0xff, [11] = 0xff};

bool address_is_v4(const struct address *address) {
    return memcmp(address->bytes, V4_MAPPED, V4_AT) == 0;
}

bool address_is_loopback(const struct address *address) {
    return address_is_v4(address)
               ? address->bytes[12] == IN_LOOPBACKNET
               : memcmp(address->bytes, &in6addr_loopback, sizeof address->bytes) == 0;
}

struct address address_from_v4(const void *four_bytes) {
    struct address address = {0};
    memcpy(address.bytes, V4_MAPPED, V4_AT);
    memcpy(address.bytes + V4_AT, four_bytes, 4);
    return address;
}

struct address address_from_socket(const struct sockaddr *socket_address) {
    struct address address = {0};
    if (socket_address->sa_family == AF_INET) {
        const struct sockaddr_in *v4 = (const struct sockaddr_in *)socket_address;
        address = address_from_v4(&v4->sin_addr);
        address.port = ntohs(v4->sin_port);
    } else if (socket_address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)socket_address;
        memcpy(address.bytes, &v6->sin6_addr, sizeof address.bytes);
        address.port = ntohs(v6->sin6_port);
    }
    return address;
}

bool address_parse(struct text text, struct address *address) {
    char copy[INET6_ADDRSTRLEN];
    if (!text.size || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    struct in_addr v4;
    if (inet_pton(AF_INET, copy, &v4) == 1) {
        *address = address_from_v4(&v4);
        return true;
    }
    *address = (struct address){0};
    return inet_pton(AF_INET6, copy, address->bytes) == 1;
}

/* inet_ntop goes through sprintf, which costs more than all the rest of a datagram's handling. */
static size_t format_v4(const uint8_t *octets, char *text) {
    char *at = text;
    for (size_t i = 0; i < 4; i++) {
        if (octets[i] >= 100)
            *at++ = (char)('0' + octets[i] / 100);
        if (octets[i] >= 10)
            *at++ = (char)('0' + octets[i] / 10 % 10);
        *at++ = (char)('0' + octets[i] % 10);
        *at++ = '.';
    }
    *--at = '\0';
    return at - text;
}

size_t address_format(const struct address *address, char text[INET6_ADDRSTRLEN]) {
    if (address_is_v4(address))
        return format_v4(address->bytes + V4_AT, text);
    return strlen(inet_ntop(AF_INET6, address->bytes, text, INET6_ADDRSTRLEN));
}

static struct address first_bits(const struct address *address, unsigned bits) {
    struct address prefix = {0};
    memcpy(prefix.bytes, address->bytes, bits / 8);
    if (bits % 8)
        prefix.bytes[bits / 8] = address->bytes[bits / 8] & (0xff00 >> bits % 8);
    return prefix;
}

struct address address_prefix(const struct address *address, unsigned v4_bits, unsigned v6_bits) {
    return first_bits(address, address_is_v4(address) ? V4_MAPPED_BITS + v4_bits : v6_bits);
}

bool network_parse(const char *text, struct network *network) {
    const char *slash = strchrnul(text, '/');
    struct address address;
    if (!address_parse(text_between(text, slash), &address))
        return false;
    unsigned implied = strchr(text, ':') ? 0 : V4_MAPPED_BITS;
    guint64 bits = 128 - implied;
    if (*slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, bits, &bits, NULL))
        return false;
    network->bits = implied + bits;
    network->base = first_bits(&address, network->bits);
    return true;
}

bool network_contains(const struct network *network, const struct address *address) {
    struct address prefix = first_bits(address, network->bits);
    return address_is_set(address) &&
           memcmp(prefix.bytes, network->base.bytes, sizeof prefix.bytes) == 0;
}

bool networks_contain(const struct network *networks, size_t count, const struct address *address) {
    for (size_t i = 0; i < count; i++)
        if (network_contains(&networks[i], address))
            return true;
    return false;
}

struct sender sender_at(struct address address) {
    struct sender sender = {.address = address};
    sender.name_size = address_format(&address, sender.name);
    return sender;
}

struct sender sender_named(const char *name) {
    struct sender sender = {0};
    g_strlcpy(sender.name, name, sizeof sender.name);
    sender.name_size = strlen(sender.name);
    return sender;
}

bool host_is_loopback(const char *host) {
    struct address address;
    return address_parse(text_of(host), &address) ? address_is_loopback(&address)
                                                  : g_ascii_strcasecmp(host, "localhost") == 0;
}
