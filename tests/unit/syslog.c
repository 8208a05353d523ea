/* The syslog header reader, and the whole format on damaged input. */
#include "testing.h"

#include "format/format.h"
#include "format/syslog/header.h"

static const struct {
    const char *message;
    const char *host;
    const char *app;
    const char *body;
} CASES[] = {
    {"<34>1 2026-05-06T07:08:09.003Z web-1 su 12 ID47 - \xef\xbb\xbf"
     "failed",
     "web-1", "su", "failed"},
    {"<34>1 2026-05-06T07:08:09Z 2001:db8::1 su - - [a b=\"\\]\"][c] text", "2001:db8::1", "su",
     "text"},
    {"<34>1 - - - - - - text", "", "", "text"},
    {"<30>May  6 07:08:09 web-1 sshd[7]: text", "web-1", "sshd", "text"},
    {"May 16 07:08:09  WEB kernel: text", "WEB", "kernel", "text"},
    {"2026-05-06T07:08:09 host x", "host", "", "x"},
    {"2026-05-06 07:08:09,123 ERROR text", "", "", "ERROR text"},
    {"<30>Link down on port 1", "", "", "Link down on port 1"},
    {"<30>snmpd[69]: x", "", "snmpd", "x"},
    {"<30>May  6 07:08:09 snmpd: x", "", "snmpd", "x"},
    {"<30>backup: May  6 07:08:09 was the last run", "", "backup",
     "May  6 07:08:09 was the last run"},
    {"<30>Maybe 6 are down", "", "", "Maybe 6 are down"},
    {"<190>17: 16: May  6 07:08:09.306: %SEC-6-X: y", "", "", "%SEC-6-X: y"},
    {"<190>17: r1: 000016: *May  6 07:08:09 CEST: %SEC-6-X: y", "r1", "", "%SEC-6-X: y"},
    {"<190>17: r1: %SEC-6-X: y", "r1", "", "%SEC-6-X: y"},
    {"<190>4: r1 RP/0/CPU0:May  6 07:08:09.306 : bgp[1]: %A-B-5-C : y", "r1", "bgp",
     "%A-B-5-C : y"},
    {"<166>May 06 2026 07:08:09 fw-1 : %ASA-6-1: y", "fw-1", "", "%ASA-6-1: y"},
    {"<189>date=2026-05-06 time=07:08:09 devname=\"fw 1\" logid=1", "fw 1", "",
     "date=2026-05-06 time=07:08:09 devname=\"fw 1\" logid=1"},
    {"<14>May  6 07:08:09 h CEF:0|a|b|1|2|x|3|", "h", "", "CEF:0|a|b|1|2|x|3|"},
    {"<14>May  6 07:08:09 h LEEF:1.0|a|b|1|2|sev=3", "h", "", "LEEF:1.0|a|b|1|2|sev=3"},
    {"<14>May  6 07:08:09 1,2026/05/06 07:08:09,1,THREAT,\"a\"", "", "",
     "1,2026/05/06 07:08:09,1,THREAT,\"a\""},
    {"<14>May  6 07:08:09 h a: {\"message\":\"x\\n\",\"level\":9}", "h", "a",
     "{\"message\":\"x\\n\",\"level\":9}"},
    {"<38>May  6 07:08:09 Message forwarded from aix: su[1]: x", "aix", "su", "x"},
    {"2026-05-06 07:08:09\tLocal7.Info\tcore\tx", "core", "", "x"},
    {"2026-05-06T07:08:09.1Z stderr F panic: x", "", "", "panic: x"},
    {"E0506 07:08:09.123456 1 a.go:7] x", "", "", "E0506 07:08:09.123456 1 a.go:7] x"},
    {"<134>1790000000.5 gw TMNX: 1 Base A-MAJOR-b-2 [c]", "gw", "TMNX", "1 Base A-MAJOR-b-2 [c]"},
    {"node=h type=SYSCALL msg=audit(1.1:2): key=k", "h", "",
     "node=h type=SYSCALL msg=audit(1.1:2): key=k"},
    {"<14>May  6 07:08:09 h\tMSWinEventLog\t1\tS\t0\tt\t7", "h", "",
     "MSWinEventLog\t1\tS\t0\tt\t7"},
    {"<14>1 - h a 1 - [product:\"p\"; severity:\"4\"]", "h", "a",
     "[product:\"p\"; severity:\"4\"]"},
    {"<999>May  6 07:08:09 h a: x", "", "", "<999>May  6 07:08:09 h a: x"},
};

TEST(headers) {
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *copy = padded_copy(text_of(CASES[i].message));
        struct syslog_header header;
        syslog_read_header((struct text){copy, strlen(CASES[i].message)}, &header);
        assert_text(header.body, CASES[i].body);
        assert_text(header.host, CASES[i].host);
        assert_text(header.app, CASES[i].app);
    }
}

static void assert_same_view(struct text a, struct text b) {
    assert_int_equal(a.size, b.size);
    assert_true(!a.size || a.data == b.data);
}

/* Returns whether it applied. */
static bool assert_short_cut_agrees(const struct scan *scan, struct text message) {
    struct syslog_header headers[2];
    struct head head;
    struct tagged_text text;
    scan->syslog_heads(&(struct message){.bytes = message}, 1, &head, &text);
    if (head.form == HEAD_IRREGULAR)
        return false;
    syslog_finish_head(&head, &text);
    syslog_header_from(message, &head, &text, &headers[0]);
    syslog_read_header(message, &headers[1]);
    for (struct syslog_header *each = headers; each < headers + 2; each++)
        if (each->unread_stamp.size)
            timestamp_read(each->unread_stamp, &each->stamp);
    assert_int_equal(headers[0].priority, headers[1].priority);
    assert_same_view(headers[0].host, headers[1].host);
    assert_same_view(headers[0].app, headers[1].app);
    assert_same_view(headers[0].message_id, headers[1].message_id);
    assert_same_view(headers[0].body, headers[1].body);
    assert_int_equal(headers[0].stamp.month, headers[1].stamp.month);
    if (headers[0].stamp.month)
        assert_int_equal(headers[0].stamp.second + headers[0].stamp.year,
                         headers[1].stamp.second + headers[1].stamp.year);
    return true;
}

static const char *const WORDS[] = {"-",
                                    "-",
                                    "-",
                                    "web-1",
                                    "web-1",
                                    "a.example.net",
                                    "10.0.0.1",
                                    "user.info",
                                    "UTC",
                                    "CEST:",
                                    "2026",
                                    "AM",
                                    "PM.306",
                                    "ERROR",
                                    "Warning",
                                    "su:",
                                    "su[1]:",
                                    ":",
                                    "",
                                    "[a b]",
                                    "CEF:0|a",
                                    "fe80::1",
                                    "a,b",
                                    "/x",
                                    "WINHOST7",
                                    "a-very-long-name-that-nearly-fills-a-window",
                                    "local0.err",
                                    "Local7.Critical",
                                    "Message forwarded from h:",
                                    "From",
                                    "2001:db8::1",
                                    "a@b",
                                    "0",
                                    "MSWinEventLog",
                                    "error",
                                    "Starting",
                                    "+02:00"};

TEST(the_short_cut_changes_no_result) {
    static const char *const starts[] = {"<30>1 2026-05-06T07:08:09.003Z", "<30>May 16 07:08:09",
                                         "Dec  6 23:08:09", "<1>1 2026-05-06T07:08:09"};
    const struct scan *variants[SCAN_VARIANTS];
    size_t variant_count = scan_variants(variants);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t applied = 0;
    for (size_t round = 0; round < 300000; round++) {
        g_autoptr(GString) message = g_string_new(starts[round % G_N_ELEMENTS(starts)]);
        for (int left = g_rand_int_range(random, 1, 12); left; left--) {
            g_string_append_c(message, ' ');
            g_string_append(message, WORDS[g_rand_int_range(random, 0, G_N_ELEMENTS(WORDS))]);
        }
        if (g_rand_boolean(random))
            message->str[g_rand_int_range(random, 0, (int)message->len)] =
                " :.-[2349aA!"[g_rand_int_range(random, 0, 12)];
        size_t size = message->len - g_rand_int_range(random, 0, 3);
        g_autofree char *copy = padded_copy((struct text){message->str, size});
        memset(copy + size, " -"[round / 4 % 2], TEXT_PADDING);
        applied +=
            assert_short_cut_agrees(variants[round / 8 % variant_count], (struct text){copy, size});
    }
    assert_true(applied > 10000);
}

static void spell(struct batch *batch, void *lines) {
    batch_find_kinds(batch->events, batch->count);
    for (const struct event *event = batch->events; event < batch->events + batch->count; event++)
        g_ptr_array_add(
            lines, g_strdup_printf("%.*s|%.*s|%s %d %d %d %d %d", (int)event->payload.size,
                                   event->payload.data, (int)event->host.size, event->host.data,
                                   event->kind_name.data, event->severity, event->flags,
                                   event->is_debug, event->continues, (int)event->alarm));
}

static GPtrArray *decode_lines(GPtrArray *lines, const struct meta *meta) {
    const struct format *format = format_named("syslog");
    struct config *config = config_parse("test", "{}", NULL);
    void *decoder = format->new_decoder(format->configure(config_root(config)));
    struct sender sender = sender_named("test");
    g_autofree struct message *messages = g_new(struct message, lines->len);
    for (size_t i = 0; i < lines->len; i++)
        messages[i] = (struct message){text_of(lines->pdata[i]), &sender, .meta = meta};
    g_autofree struct batch *batch = g_new0(struct batch, 1);
    batch->consume = spell;
    batch->context = g_ptr_array_new_with_free_func(g_free);
    format->decode(decoder, messages, lines->len, batch);
    batch_flush(batch);
    format->free_decoder(decoder);
    config_free(config);
    return batch->context;
}

static char *random_line(GRand *random) {
    static const char *const heads[] = {"May  6 07:08:09 web-1 app[7]: ", "May  6 07:08:09 web-1 ",
                                        "1 2026-05-06T07:08:09Z web-1 sshd 7 - - ",
                                        "1 2026-05-06T07:08:09Z web-1 - - ID7 [a b=\"c\"] "};
    static const char *const starts[] = {"Failed password for",
                                         "NOQUEUE: reject:",
                                         "RPD_OSPF_NBRUP: neighbor a",
                                         "A_NAME_WHICH_IS_LONGER_THAN_ANY_ONE_VECTOR: x",
                                         "ANAMEWHOSEUNDERSCOREISBEYONDAVECTOR_X: y",
                                         "A_B:",
                                         "level=crit msg=x",
                                         "a=1",
                                         "{\"level\":60}",
                                         "@cee:{\"msg\":\"a b\"}",
                                         "\tat a.B.c(B.java:7)",
                                         "10.0.0.1 - -",
                                         "[12.5] eth0 up"};
    size_t choice = g_rand_int_range(random, 0, G_N_ELEMENTS(starts) + G_N_ELEMENTS(CASES));
    g_autofree char *line = g_strdup_printf(
        "<%d>%s%s %s%*s", g_rand_int_range(random, 0, 192),
        heads[g_rand_int_range(random, 0, G_N_ELEMENTS(heads))],
        choice < G_N_ELEMENTS(CASES) ? CASES[choice].body : starts[choice - G_N_ELEMENTS(CASES)],
        WORDS[g_rand_int_range(random, 0, G_N_ELEMENTS(WORDS))], TEXT_PADDING + 1, "");
    line[strlen(line) - TEXT_PADDING - g_rand_int_range(random, 1, 6)] = '\0';
    return g_steal_pointer(&line);
}

/* A message with a wrapping is always read alone and in full. */
TEST(lines_that_are_labelled_together_read_as_each_does_alone) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < 30000; i++)
        g_ptr_array_add(lines, random_line(random));
    g_autoptr(GPtrArray) together = decode_lines(lines, NULL);
    g_autoptr(GPtrArray) alone =
        decode_lines(lines, &(struct meta){.wrapping = &(struct wrapping){.host = TEXT("")}});
    assert_int_equal(together->len, lines->len);
    for (size_t i = 0; i < lines->len; i++)
        assert_string_equal(together->pdata[i], alone->pdata[i]);
}

TEST(a_value_is_found_by_its_whole_key_at_any_place) {
    for (int gap = 0; gap < 70; gap++) {
        g_autofree char *line =
            g_strdup_printf("xid=1 id 2 ix=3%*s id=\"a b\" id=5 n=7|8", gap, "");
        g_autofree char *copy = padded_copy(text_of(line));
        struct text text = {copy, strlen(line)};
        assert_text(syslog_find_value(text, TEXT("id")), "a b");
        assert_text(syslog_find_value(text, TEXT("xid")), "1");
        assert_text(syslog_find_value(text, TEXT("n")), "7");
        assert_text(syslog_find_value(text, TEXT("d")), "");
        assert_text(syslog_find_value(text_first(text, text.size - strlen("=7|8")), TEXT("n")), "");
    }
}

static void encode_one(struct batch *batch, void *encoder) {
    struct wire wire = {0};
    assert_int_equal(batch->count, 1);
    format_named("syslog")->encode(encoder, &(const struct event *){batch->events}, 1, &wire);
    assert_true(wire.bytes.size > batch->events->payload.size);
    assert_ptr_equal(memchr(wire.bytes.data, '\n', wire.bytes.size),
                     text_end(buffer_text(&wire.bytes)) - 1);
    wire_free(&wire);
}

TEST(damaged_message_stays_one_event) {
    const struct format *format = format_named("syslog");
    struct config *config = config_parse("test", "{}", NULL);
    void *settings = format->configure(config_root(config));
    void *decoder = format->new_decoder(settings);
    g_autofree struct batch *batch = g_new0(struct batch, 1);
    batch->consume = encode_one;
    batch->context = format->new_encoder(settings, config_root(config), FRAMING_LINES);
    struct sender sender = sender_at(address_from_v4("\x7f\0\0\1"));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 200000; round++) {
        struct text text = text_of(CASES[round % G_N_ELEMENTS(CASES)].message);
        text.size -= round % 3 ? 0 : g_rand_int_range(random, 0, (int)text.size);
        g_autofree char *copy = padded_copy(text);
        for (size_t flips = round % 4; flips--;)
            copy[g_rand_int_range(random, 0, (int)text.size)] =
                " :[]|,\"\\%-=1\n\xff"[g_rand_int_range(random, 0, 15)];
        format->decode(decoder, &(struct message){.bytes = {copy, text.size}, .sender = &sender}, 1,
                       batch);
        batch_flush(batch);
    }
    format->free_decoder(decoder);
    config_free(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers),
        cmocka_unit_test(the_short_cut_changes_no_result),
        cmocka_unit_test(lines_that_are_labelled_together_read_as_each_does_alone),
        cmocka_unit_test(a_value_is_found_by_its_whole_key_at_any_place),
        cmocka_unit_test(damaged_message_stays_one_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
