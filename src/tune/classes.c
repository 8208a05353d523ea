#include "tune/classes.h"

enum { MOST_NAMED = 40, MOST_FAMILIES = 20, SMALLEST_FAMILY = 3 };

/* A need up to this many times another is not worth a line of its own: one step of the ladder. */
static const double ALIKE = 2.5;

static bool is_within(struct weir_limit need, double times, struct weir_limit quota) {
    return need.rate <= times * quota.rate && need.burst <= times * quota.burst;
}

static void raise_to(struct weir_limit *quota, struct weir_limit need) {
    quota->rate = MAX(quota->rate, need.rate);
    quota->burst = MAX(quota->burst, need.burst);
}

/* By what each lets pass in a minute. */
static int larger_first(struct weir_limit a, struct weir_limit b) {
    double difference = 60 * (b.rate - a.rate) + b.burst - a.burst;
    return (difference > 0) - (difference < 0);
}

static int profiles_in_order(const void *left, const void *right) {
    return larger_first((*(struct profile *const *)left)->quota,
                        (*(struct profile *const *)right)->quota);
}

static int classes_in_order(const void *left, const void *right) {
    const struct quota_class *a = *(struct quota_class *const *)left;
    const struct quota_class *b = *(struct quota_class *const *)right;
    int order = larger_first(a->quota, b->quota);
    return order ? order : strcmp(a->match, b->match);
}

static void free_class(void *data) {
    g_free(((struct quota_class *)data)->match);
    g_free(data);
}

static void add_class(GPtrArray *list, char *match, struct weir_limit quota) {
    struct quota_class *class = g_new(struct quota_class, 1);
    *class = (struct quota_class){match, quota};
    g_ptr_array_add(list, class);
}

/* The host alone where there is one: a log file does not know the senders that a relay will see. */
static const char *label_of(const struct profile *profile) {
    return *profile->host && g_str_has_suffix(profile->source, profile->host) ? profile->host
                                                                              : profile->source;
}

/* A host may call itself "*" or "10.0.0.0/8", and must still match only itself. */
static char *pattern_for(const char *name, bool any_number) {
    GString *pattern = g_string_new("");
    for (const char *at = name; *at; at++) {
        if (any_number && is_digit(*at)) {
            at += strspn(at, G_CSET_DIGITS) - 1;
            g_string_append_c(pattern, '*');
        } else {
            g_string_append(pattern, strchr("*?[\\/", *at) ? "\\" : "");
            g_string_append_c(pattern, *at);
        }
    }
    return g_string_free(pattern, FALSE);
}

static char *match_for(const struct survey *survey, const struct profile *profile, bool as_family) {
    const char *label = label_of(profile);
    bool is_prefix = strchr(label, '/');
    struct network network;
    if ((is_prefix && !survey->settings->format->names_sources) || !network_parse(label, &network))
        return pattern_for(label, as_family && label[strspn(label, G_CSET_DIGITS)]);
    if (!as_family)
        return g_strdup(label);
    unsigned v4_bits = is_prefix ? 16 : 24;
    unsigned v6_bits = is_prefix ? 32 : 64;
    struct address base = address_prefix(&network.base, v4_bits, v6_bits);
    char text[INET6_ADDRSTRLEN];
    address_format(&base, text);
    return g_strdup_printf("%s/%u", text, address_is_v4(&base) ? v4_bits : v6_bits);
}

/* Maps each family's match to its members. Those that the least quota suits are left out. */
static GHashTable *find_families(const struct survey *survey, struct weir_limit least) {
    GHashTable *families =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < survey->profiles->len; i++) {
        struct profile *profile = survey->profiles->pdata[i];
        if (is_within(profile->quota, ALIKE, least))
            continue;
        g_autofree char *match = match_for(survey, profile, true);
        GPtrArray *members = g_hash_table_lookup(families, match);
        if (!members)
            g_hash_table_insert(families, g_steal_pointer(&match), members = g_ptr_array_new());
        g_ptr_array_add(members, profile);
    }
    return families;
}

/* A family gets what its usual member needs. Those far above that are named. */
static void split_family(const struct survey *survey, const char *match, GPtrArray *members,
                         GPtrArray *named, GPtrArray *families) {
    g_ptr_array_sort(members, profiles_in_order);
    struct weir_limit usual = ((struct profile *)members->pdata[members->len / 2])->quota;
    struct weir_limit quota = usual;
    for (size_t i = 0; i < members->len; i++) {
        const struct profile *member = members->pdata[i];
        if (members->len >= SMALLEST_FAMILY && is_within(member->quota, ALIKE, usual)) {
            raise_to(&quota, member->quota);
        } else {
            add_class(named, match_for(survey, member, false), member->quota);
        }
    }
    if (members->len >= SMALLEST_FAMILY)
        add_class(families, g_strdup(match), quota);
}

static GPtrArray *largest(GPtrArray *classes, size_t most) {
    g_ptr_array_sort(classes, classes_in_order);
    g_ptr_array_set_size(classes, (int)MIN(classes->len, most));
    return classes;
}

static GPtrArray *choose_classes(const struct survey *survey, struct weir_limit least) {
    g_autoptr(GHashTable) members_by_match = find_families(survey, least);
    GPtrArray *named = g_ptr_array_new_with_free_func(free_class);
    GPtrArray *families = g_ptr_array_new_with_free_func(free_class);
    GHashTableIter each;
    void *match;
    void *members;
    g_hash_table_iter_init(&each, members_by_match);
    while (g_hash_table_iter_next(&each, &match, &members))
        split_family(survey, match, members, named, families);
    g_ptr_array_extend_and_steal(largest(named, MOST_NAMED), largest(families, MOST_FAMILIES));
    return named;
}

static struct weir_limit *quota_for(struct classes *classes, const struct selector *selectors,
                                    const struct profile *profile) {
    struct identity identity;
    identity_init(&identity, text_of(profile->source), text_of(profile->host), &profile->sender);
    for (size_t i = 0; i < classes->list->len; i++)
        if (selector_matches(&selectors[i], &identity))
            return &((struct quota_class *)classes->list->pdata[i])->quota;
    return &classes->rest;
}

/* A pattern may catch more than its family, and a source may have lost its line. So each goes
 * through the relay's own matching, and raises the quota that it ends up with. */
static void cover_everyone(struct classes *classes, const struct survey *survey) {
    const struct weir_limit floor = {.rate = LEAST_RATE, .burst = LEAST_BURST};
    struct selector selectors[MOST_NAMED + MOST_FAMILIES];
    for (size_t i = 0; i < classes->list->len; i++)
        selectors[i] = selector_from(((struct quota_class *)classes->list->pdata[i])->match);
    for (size_t i = 0; i < survey->profiles->len; i++) {
        const struct profile *profile = survey->profiles->pdata[i];
        if (!is_within(profile->quota, 1, floor))
            raise_to(quota_for(classes, selectors, profile), profile->quota);
    }
    for (size_t i = 0; i < survey->profiles->len; i++) {
        struct profile *profile = survey->profiles->pdata[i];
        if (profile->meter.storm_seconds)
            profile->quota = *quota_for(classes, selectors, profile);
    }
}

struct classes classes_fit(const struct survey *survey) {
    struct classes classes = {0};
    for (size_t i = 0; i < survey->profiles->len; i++) {
        const struct profile *profile = survey->profiles->pdata[i];
        if (!i || larger_first(classes.rest, profile->quota) < 0)
            classes.rest = profile->quota;
    }
    classes.list = choose_classes(survey, classes.rest);
    cover_everyone(&classes, survey);
    return classes;
}
