#include "format/flow/wire/sflow.h"

#include "../testing.h"
#include "base/buffer.h"

#define MACS "000000000001 000000000002"
#define V4_UDP "4500 0064 0000 0000 4011 0000 c6336407 cb007109 c350 0035"
#define V6_ADDRESSES "20010db8000100000000000000000001 20010db8000200000000000000000002"

static void add_hex(struct buffer *out, const char *hex) {
    for (; *hex; hex++) {
        if (*hex == ' ')
            continue;
        char byte = (char)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
        buffer_add(out, &byte, 1);
        hex++;
    }
}

/* Of a sample at 1 in 512, with one record. */
static struct flow read_record(uint32_t tag, const char *hex) {
    enum { RECORD_AT = 40, BODY_AT = 48, HEADER_AT = 64 };
    struct buffer out = {0};
    add_hex(&out, "00000001 00000000 00000009 00000007 00000200 00000000 00000000 00000001 00000002"
                  "00000001 00000000 00000000");
    add_hex(&out, hex);
    if (tag == 1)
        put_number(out.data + HEADER_AT - 4, 4, out.size - HEADER_AT);
    buffer_add(&out, "\0\0\0", -out.size % 4);
    put_number(out.data + 4, 4, out.size - 8);
    put_number(out.data + RECORD_AT, 4, tag);
    put_number(out.data + RECORD_AT + 4, 4, out.size - BODY_AT);

    struct text rest = buffer_text(&out), sample;
    struct flow flow;
    assert_true(sflow_take_sample(&rest, &sample));
    sflow_read(sample, &flow);
    assert_int_equal(flow.sampling, 512);
    buffer_free(&out);
    return flow;
}

static struct flow read_frame(const char *hex) {
    g_autofree char *record = g_strconcat("00000001 00000076 00000004 00000000" MACS, hex, NULL);
    return read_record(1, record);
}

static void assert_flow(struct flow flow, const char *source, unsigned protocol, unsigned port) {
    char text[INET6_ADDRSTRLEN];
    struct address address = ip_address(flow.source);
    address_format(&address, text);
    assert_string_equal(text, source);
    assert_int_equal(flow.protocol, protocol);
    assert_int_equal(flow.destination_port, port);
    assert_int_equal(flow.bytes, 118);
}

TEST(finds_the_packet_under_tags_and_labels) {
    assert_flow(read_frame("0800" V4_UDP), "198.51.100.7", 17, 53);
    assert_flow(read_frame("88a8 0005 8100 0007 0800" V4_UDP), "198.51.100.7", 17, 53);
    assert_flow(read_frame("8847 00010040 00011140" V4_UDP), "198.51.100.7", 17, 53);
    assert_flow(read_frame("86dd 60000000 0040 00 40" V6_ADDRESSES "0600000000000000 c350 01bb"),
                "2001:db8:1::1", 6, 443);
}

TEST(takes_no_ports_from_a_fragment_and_no_address_from_other_frames) {
    assert_flow(read_frame("0800 4500 0064 0000 00b9 4011 0000 c6336407 cb007109 c350 0035"),
                "198.51.100.7", 17, 0);
    assert_false(ip_is_set(read_frame("0806" V4_UDP).source));
    assert_false(ip_is_set(read_frame("0800 4500 0064").source));
}

TEST(reads_records_that_the_agent_decoded) {
    assert_flow(
        read_record(3, "00000076 00000011 c6336407 cb007109 0000c350 00000035 00000000 00000000"),
        "198.51.100.7", 17, 53);
    assert_flow(
        read_record(4, "00000076 00000006" V6_ADDRESSES "0000c350 000001bb 00000000 00000000"),
        "2001:db8:1::1", 6, 443);
    struct flow routed = read_record(1003, "00000001 c0000201 0000fbf0 0000fbf4 0000fbf1"
                                           "00000001 00000002 00000002 0000fbf2 0000fbf5");
    assert_int_equal(routed.source_as, 64500);
    assert_int_equal(routed.destination_as, 64501);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_packet_under_tags_and_labels),
        cmocka_unit_test(takes_no_ports_from_a_fragment_and_no_address_from_other_frames),
        cmocka_unit_test(reads_records_that_the_agent_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
