#include "format/json/scanner.h"

#include "format/json/unescape.h"
#include "scan/vector.h"

enum { BLOCKS_AT_ONCE = 16, DEEPEST_PATH = 32 };

struct walk {
    const char *last_string; /* the latest opening quote in earlier blocks */
    const char *escapes_until;
    size_t depth;
    size_t wanted_depth; /* objects down to here lie on wanted paths */
    field_id entering;   /* whose object opens next, if it is wanted */
    field_id objects[DEEPEST_PATH];
};

struct json_scanner *json_scanner_new(const struct paths *paths) {
    struct json_scanner *scanner = g_new0(struct json_scanner, 1);
    scanner->scan = scan_best();
    scanner->paths = paths;
    scanner->values = g_new0(const char *, paths->count);
    return scanner;
}

void json_scanner_free(struct json_scanner *scanner) {
    g_free(scanner->values);
    g_free(scanner);
}

static bool is_space(char c) {
    return (unsigned char)c <= ' ';
}

static const char *skip_space(const char *at, const char *end) {
    while (at < end && is_space(*at))
        at++;
    return at;
}

static field_id follow_escaped(const struct paths *paths, field_id object, struct text key) {
    char plain[JSON_LONGEST_UNESCAPED + TEXT_PADDING];
    size_t size = json_unescape(key, plain, JSON_LONGEST_UNESCAPED);
    return paths_follow(paths, object, (struct text){plain, size});
}

static void on_key(struct json_scanner *scanner, struct walk *walk, const char *opening,
                   const char *colon) {
    const char *closing = colon - 1;
    while (G_UNLIKELY(*closing != '"') && closing > opening)
        closing--;
    if (closing <= opening)
        return;
    struct text key = text_between(opening + 1, closing);
    field_id object = walk->objects[walk->depth];
    field_id field = G_UNLIKELY(opening < walk->escapes_until) && memchr(key.data, '\\', key.size)
                         ? follow_escaped(scanner->paths, object, key)
                         : paths_follow(scanner->paths, object, key);
    if (!field)
        return;
    const char *value = skip_space(colon + 1, scanner->end);
    if (value == scanner->end)
        return;
    scanner->values[field] = value;
    if (*value == '{' && scanner->paths->has_children->data[field] &&
        walk->depth + 1 < DEEPEST_PATH)
        walk->entering = field;
}

static void on_opening(struct walk *walk) {
    walk->depth++;
    if (walk->entering) {
        walk->objects[walk->depth] = walk->entering;
        walk->wanted_depth = walk->depth;
        walk->entering = FIELD_ROOT;
    }
}

/* Returns the end of the outermost object once it is reached. */
static const char *walk_block(struct json_scanner *scanner, struct walk *walk, const char *block,
                              const struct json_marks *marks) {
    if (marks->backslashes)
        walk->escapes_until = block + highest_bit(marks->backslashes);
    for (uint64_t bits = marks->structure; bits; bits &= bits - 1) {
        const char *at = block + lowest_bit(bits);
        if (*at == ':') {
            uint64_t earlier = marks->string_starts & (bits ^ (bits - 1));
            if (walk->depth == walk->wanted_depth)
                on_key(scanner, walk, earlier ? block + highest_bit(earlier) : walk->last_string,
                       at);
        } else if ((*at | 0x20) == '{') {
            on_opening(walk);
        } else {
            walk->wanted_depth -= walk->wanted_depth == walk->depth;
            if (!--walk->depth)
                return at + 1;
        }
    }
    if (marks->string_starts)
        walk->last_string = block + highest_bit(marks->string_starts);
    return NULL;
}

size_t json_scan(struct json_scanner *scanner, struct text text) {
    memset(scanner->values, 0, scanner->paths->count * sizeof *scanner->values);
    scanner->scratch_size = 0;
    scanner->end = text_end(text);
    const char *start = skip_space(text.data, scanner->end);
    if (start == scanner->end || *start != '{')
        return 0;

    struct walk walk;
    walk.last_string = scanner->end;
    walk.escapes_until = start;
    walk.depth = 0;
    walk.wanted_depth = 1;
    walk.entering = walk.objects[1] = FIELD_ROOT;
    struct json_carry carry = {0};
    for (struct text rest = text_between(start, scanner->end); rest.size;) {
        struct json_marks marks[BLOCKS_AT_ONCE];
        struct text run = text_first(rest, (size_t)BLOCKS_AT_ONCE * 64);
        scanner->scan->json_marks(run, &carry, marks);
        for (size_t offset = 0; offset < run.size; offset += 64) {
            const char *end = walk_block(scanner, &walk, run.data + offset, &marks[offset / 64]);
            if (end)
                return end - text.data;
        }
        rest = text_after(rest, run.size);
    }
    return 0;
}

static struct text read_string(struct json_scanner *scanner, struct text content) {
    size_t plain = find_either(content, '"', '\\');
    if (plain == content.size)
        return TEXT("");
    if (content.data[plain] == '"')
        return text_first(content, plain);
    char *out = scanner->scratch + scanner->scratch_size;
    size_t room = MIN(JSON_LONGEST_UNESCAPED, JSON_SCRATCH - scanner->scratch_size);
    size_t size = json_unescape(content, out, room);
    scanner->scratch_size += size;
    return (struct text){out, size};
}

static struct text read_scalar(struct json_scanner *scanner, const char *at) {
    if (at == scanner->end || *at == 'n' || (*at | 0x20) == '{')
        return TEXT("");
    if (*at == '"')
        return read_string(scanner, text_between(at + 1, scanner->end));
    const char *end = at;
    while (end < scanner->end && *end != ',' && (*end | 0x20) != '}' && !is_space(*end))
        end++;
    return text_between(at, end);
}

struct text json_value(struct json_scanner *scanner, field_id field) {
    const char *at = scanner->values[field];
    if (!at)
        return TEXT("");
    return read_scalar(scanner, *at == '[' ? skip_space(at + 1, scanner->end) : at);
}

struct text json_value_or_list(struct json_scanner *scanner, field_id field) {
    const char *at = scanner->values[field];
    if (!at || *at != '[')
        return json_value(scanner, field);
    struct text list = text_between(at + 1, scanner->end);
    return text_split(&list, ']');
}
