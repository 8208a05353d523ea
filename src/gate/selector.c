#include "gate/selector.h"

#include <fnmatch.h>

struct selector selector_from(const char *text) {
    struct selector selector = {.text = text};
    selector.is_network = network_parse(text, &selector.network);
    return selector;
}

static void copy(char to[256], struct text from) {
    from = text_first(from, 255);
    memcpy(to, from.data, from.size);
    to[from.size] = '\0';
}

static struct address address_or_none(struct text text) {
    struct address address;
    bool plausible = text.size && (is_digit(*text.data) || memchr(text.data, ':', text.size));
    return plausible && address_parse(text, &address) ? address : (struct address){0};
}

void identity_init(struct identity *identity, struct text source, struct text host,
                   const struct address *sender) {
    if (sender) {
        identity->sender = *sender;
    } else {
        host = source;
        identity->sender = address_or_none(text_split(&host, '/'));
        host = address_is_set(&identity->sender) ? host : source;
    }
    copy(identity->source, source);
    copy(identity->host, host);
    /* A source with no host may be named as a network. */
    identity->host_address = address_or_none(host.size ? host : text_split(&source, '/'));
}

static bool name_matches(const char *pattern, const char *name) {
    return *name && (strcmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0);
}

bool selector_matches(const struct selector *selector, const struct identity *identity) {
    if (selector->is_network)
        return network_contains(&selector->network, &identity->sender) ||
               network_contains(&selector->network, &identity->host_address) ||
               strcmp(selector->text, identity->source) == 0;
    return name_matches(selector->text, identity->host) ||
           name_matches(selector->text, identity->source);
}
