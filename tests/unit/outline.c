/* An OTLP record is read from its outline as it would be from its JSON. */
#include "testing.h"

#include "format/format.h"
#include "transport/otlp/records.h"
#include "transport/otlp/schema.h"

#include <inttypes.h>

#define ANY_OF(random, list) text_of((list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))])

static const char *const KEYS[] = {
    "host.name", "host",       "name",        "service.name",          "attributes.host.name",
    "event",     "event.name", "stringValue", "k8s.namespace.name",    "k8s.container.name",
    "team",      "level",      "message",     "labels.namespace_name", "labels.container_name"};
static const char *const WORDS[] = {"web-1", "a \"b\"", "caf\xc3\xa9",     "\xff",   "",
                                    "FATAL", "warn",    "unknown_service", "cleared"};
static const char *const BODIES[] = {
    "Started session 12 of user deploy",
    "[07:08:09 FTL] disk \"a\" failed\n",
    "bad \xff byte",
    "\tat com.example.Shop.pay(Shop.java:7)",
    "level=crit team='a b' msg=\"x y\" b=1",
    "<34>May  6 07:08:09 other-host sshd[1]: Failed password",
    "{\"level\":60,\"msg\":\"out of memory\",\"hostname\":\"inner\",\"team\":\"t\"}",
    "{\"event_type\":\"link_down\",\"severity\":\"major\",\"interface\":\"eth0\"}",
    "2026-05-06T07:08:09Z stdout F \xe2\x82\xac plain",
    "2026/05/06 07:08:09 a=1 b=2 level=crit",
    "1234567890T23456789Z stdout F {\"level\":60}",
    " {\"level\":60}",
    "@cee:{\"level\":60}",
    "10.1.2.3 \"GET /a\\b\" 200 \"\"",
    ""};

static bool one_in(GRand *random, int count) {
    return !g_rand_int_range(random, 0, count);
}

/* NOLINTBEGIN(misc-no-recursion) */
static void add_pairs(struct buffer *out, uint32_t number, GRand *random, int most);

static void add_value(struct buffer *out, uint32_t number, struct text text, GRand *random) {
    size_t value = pb_open(out, number);
    if (one_in(random, 12)) {
        size_t map = pb_open(out, VALUE_MAP);
        add_pairs(out, LIST_VALUES, random, 3);
        pb_close(out, map);
    } else if (one_in(random, 12)) {
        pb_add_number(out, PB_KEY(VALUE_INT, WIRE_VARINT), g_rand_int(random));
    } else {
        pb_add_bytes(out, one_in(random, 12) ? VALUE_BYTES : VALUE_STRING, text);
    }
    pb_close(out, value);
}

static void add_pairs(struct buffer *out, uint32_t number, GRand *random, int most) {
    for (int left = g_rand_int_range(random, 0, most + 1); left; left--) {
        size_t pair = pb_open(out, number);
        pb_add_bytes(out, PAIR_KEY, ANY_OF(random, KEYS));
        add_value(out, PAIR_VALUE, ANY_OF(random, WORDS), random);
        pb_close(out, pair);
    }
}
/* NOLINTEND(misc-no-recursion) */

static void add_record(struct buffer *out, GRand *random) {
    g_autoptr(GString) body = g_string_new(ANY_OF(random, BODIES).data);
    if (one_in(random, 10)) { /* about where a text with escapes is cut */
        g_autofree char *filler = g_strnfill(g_rand_int_range(random, 990, 1040), 'x');
        g_string_printf(body, "a=\"%s\" b=1 level=crit", filler);
    }
    size_t record = pb_open(out, GROUP_MEMBERS);
    if (!one_in(random, 3))
        pb_add_number(out, PB_KEY(RECORD_SEVERITY_NUMBER, WIRE_VARINT),
                      g_rand_int_range(random, 0, 27));
    if (one_in(random, 2))
        pb_add_bytes(out, RECORD_SEVERITY_TEXT, ANY_OF(random, WORDS));
    add_value(out, RECORD_BODY, text_of(body->str), random);
    add_pairs(out, RECORD_ATTRIBUTES, random, 2);
    if (one_in(random, 2))
        pb_add_number(out, PB_KEY(RECORD_OBSERVED_TIME, WIRE_64),
                      (uint64_t)g_rand_int(random) << 32 | g_rand_int(random));
    if (one_in(random, 10))
        pb_add_bytes(out, RECORD_EVENT_NAME, ANY_OF(random, WORDS));
    pb_close(out, record);
}

static void add_resource(struct buffer *out, GRand *random) {
    size_t resource = pb_open(out, REQUEST_RESOURCE_LOGS);
    size_t head = pb_open(out, GROUP_HEAD);
    add_pairs(out, RESOURCE_ATTRIBUTES, random, 5);
    pb_close(out, head);
    size_t scope = pb_open(out, GROUP_MEMBERS);
    head = pb_open(out, GROUP_HEAD);
    add_pairs(out, SCOPE_ATTRIBUTES, random, 1);
    pb_close(out, head);
    for (int left = g_rand_int_range(random, 0, 8); left; left--)
        add_record(out, random);
    pb_close(out, scope);
    pb_close(out, resource);
}

static void spell(struct batch *batch, void *lines) {
    batch_find_kinds(batch->events, batch->count);
    for (const struct event *event = batch->events; event < batch->events + batch->count; event++)
        g_ptr_array_add(
            lines,
            g_strdup_printf("%.*s|%.*s|%s %" PRIx64 " %" PRIx64 " %d %d %d %d %d|%.*s",
                            (int)event->source.size, event->source.data, (int)event->host.size,
                            event->host.data, event->kind_name.data, event->kind, event->alarm,
                            event->severity, event->flags, event->is_debug, event->continues,
                            event->names_instance, (int)event->payload.size, event->payload.data));
}

static GPtrArray *read_slice(void *decoder, const struct slice *slice) {
    g_autofree struct batch *batch = g_new0(struct batch, 1);
    batch->consume = spell;
    batch->context = g_ptr_array_new_with_free_func(g_free);
    format_named("json")->decode(decoder, slice->messages, slice->count, batch);
    batch_flush(batch);
    return batch->context;
}

/* Returns how many of the records had a whole outline. */
static size_t compare_slice(void *decoder, struct slice *slice) {
    g_autoptr(GPtrArray) outlined = read_slice(decoder, slice);
    size_t whole = 0;
    for (size_t i = 0; i < slice->count; i++) {
        struct log_record *record = &slice->records[i];
        whole += record->outline.tells_all;
        record->outline.tells_all = false;
    }
    g_autoptr(GPtrArray) scanned = read_slice(decoder, slice);
    assert_int_equal(outlined->len, slice->count);
    for (size_t i = 0; i < slice->count; i++)
        assert_string_equal(outlined->pdata[i], scanned->pdata[i]);
    return whole;
}

static void compare(const char *yaml) {
    const struct format *format = format_named("json");
    struct config *config = config_parse("test", yaml, NULL);
    void *decoder = format->new_decoder(format->configure(config_root(config)));
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(yaml));
    struct buffer request = {0};
    for (size_t i = 0; i < 1500; i++)
        add_resource(&request, random);
    struct record_reader reader = {0};
    assert_int_equal(records_open(&reader, buffer_text(&request), request.size), OUTCOME_SUCCESS);
    g_autofree struct slice *slice = g_new0(struct slice, 1);
    struct sender sender = sender_named("sender");
    size_t whole = 0;
    for (bool is_last = false; !is_last; whole += compare_slice(decoder, slice)) {
        slice->count = slice->scratch.size = 0;
        is_last = records_fill(&reader, &sender, SIZE_MAX, slice);
    }
    assert_int_equal(reader.rejected, 0);
    assert_in_range(whole, reader.count / 3, reader.count - 1);
    buffer_free(&slice->scratch);
    records_free(&reader);
    buffer_free(&request);
    format->free_decoder(decoder);
    config_free(config);
}

TEST(an_outline_reads_as_its_object_does) {
    compare("{}");
    compare("{key: [{field: attributes.team}, workload]}");
    compare("{fields: {host: attributes.team, severity: attributes.level}}");
    compare("{rules: [{match: {field: {attributes.team: web-1}}, kind: web, severity: major},"
            " {match: {field: {b: 1}}, kind: b}, {match: {text: '*FATAL*'}, protect: true}]}");
}

TEST(what_follows_a_scopes_records_is_kept_with_them) {
    const uint32_t schema_url = 3;
    struct buffer request = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t resource = pb_open(&request, REQUEST_RESOURCE_LOGS);
    size_t scope = pb_open(&request, GROUP_MEMBERS);
    add_record(&request, random);
    pb_add_bytes(&request, schema_url, TEXT("urn:schema"));
    pb_close(&request, scope);
    pb_close(&request, resource);
    struct record_reader reader = {0};
    g_autofree struct slice *slice = g_new0(struct slice, 1);
    struct sender sender = sender_named("sender");
    assert_int_equal(records_open(&reader, buffer_text(&request), request.size), OUTCOME_SUCCESS);
    assert_true(records_fill(&reader, &sender, SIZE_MAX, slice));
    assert_int_equal(slice->count, 1);
    assert_text(pb_bytes_in(pb_bytes_in(slice->records->groups, KEPT_SCOPE), schema_url),
                "urn:schema");
    buffer_free(&slice->scratch);
    records_free(&reader);
    buffer_free(&request);
}

TEST(a_short_cut_writes_ascii_as_the_usual_writer_does) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 20000; round++) {
        char text[80 + TEXT_PADDING];
        char written[2 * 80 + 2 + TEXT_PADDING];
        size_t size = g_rand_int_range(random, 0, 80);
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = one_in(random, 10) ? "\"\\\"\\\n"[g_rand_int_range(random, 0, 5)] : 'a';
        struct buffer usual = {0};
        json_write_string(&usual, (struct text){text, size});
        const char *end = put_ascii_string(written, (struct text){text, size});
        assert_int_equal(!end, memchr(text, '\n', size) != NULL);
        assert_true(!end || text_equal(text_between(written, end), buffer_text(&usual)));
        buffer_free(&usual);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outline_reads_as_its_object_does),
        cmocka_unit_test(what_follows_a_scopes_records_is_kept_with_them),
        cmocka_unit_test(a_short_cut_writes_ascii_as_the_usual_writer_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
