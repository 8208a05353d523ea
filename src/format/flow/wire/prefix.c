#include "format/flow/wire/prefix.h"

static struct ip mask_of(unsigned bits) {
    struct address ones;
    memset(&ones, 0xff, sizeof ones);
    struct address mask = address_prefix(&ones, 0, bits);
    return ip_from((const char *)mask.bytes, sizeof mask.bytes);
}

void prefixes_init(struct prefixes *prefixes, unsigned v4_bits, unsigned v6_bits) {
    const unsigned bits[] = {v6_bits, v4_bits};
    *prefixes = (struct prefixes){.masks = {mask_of(v6_bits), mask_of(96 + v4_bits)}};
    for (size_t i = 0; i < G_N_ELEMENTS(bits); i++) {
        struct short_text *length = &prefixes->lengths[i];
        length->size = g_snprintf(length->data, sizeof length->data, "/%u", bits[i]);
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(prefixes->octets); i++) {
        struct short_text *octet = &prefixes->octets[i];
        octet->size = g_snprintf(octet->data, sizeof octet->data, "%u.", i);
    }
}

static char *append(char *at, const struct short_text *text) {
    memcpy(at, text, sizeof *text);
    return at + text->size;
}

/* IPv4 goes by table: with spoofed sources, branches on the digits would all be mispredicted. */
inline size_t prefix_name(const struct prefixes *prefixes, struct ip prefix,
                          char name[PREFIX_NAME_SIZE]) {
    bool is_v4 = ip_is_v4(prefix);
    char *at = name;
    if (is_v4) {
        uint64_t number = GUINT64_FROM_BE(prefix.words[1]);
        for (int shift = 24; shift >= 0; shift -= 8)
            at = append(at, &prefixes->octets[number >> shift & 0xff]);
        at--;
    } else {
        struct address address = ip_address(prefix);
        at += address_format(&address, name);
    }
    return append(at, &prefixes->lengths[is_v4]) - name;
}
