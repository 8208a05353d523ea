/* Captured frames, through the headers, IP fragments and TCP streams.
 *
 * Input: the link type, then the frames as pieces, each after the seconds since the last. */
#include "fuzz.h"

#include "simulate/capture/fragments.h"
#include "simulate/capture/streams.h"

#include <pcap/dlt.h>

enum { MAX_EVENT_SIZE = 256 };

static const int LINKS[] = {DLT_EN10MB, DLT_LINUX_SLL, DLT_LINUX_SLL2, DLT_NULL, DLT_RAW};

/* Copying shows ASan every byte that a view claims. */
static void touch(struct text text) {
    g_free(g_memdup2(text.data, text.size));
}

static void on_message(const struct message *message, void *context) {
    (void)context;
    REQUIRE(message->bytes.size <= MAX_EVENT_SIZE);
    touch((struct text){message->bytes.data, message->bytes.size + TEXT_PADDING});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct text rest = {(const char *)data, size};
    int link = LINKS[take_byte(&rest) % G_N_ELEMENTS(LINKS)];
    uint64_t losses = 0;
    struct fragments *fragments = fragments_new(&losses);
    struct streams *streams =
        streams_new((struct stream_reading){MAX_EVENT_SIZE, '{', on_message, NULL, &losses});
    for (weir_time now = WEIR_SECOND; rest.size;) {
        struct text piece = take_piece(&rest);
        now += take_byte(&piece) * WEIR_SECOND;
        /* libpcap promises no padding. */
        g_autofree char *frame = g_memdup2(piece.data, piece.size);
        struct packet packet;
        if (!frame || !packet_read_ip(link, (struct text){frame, piece.size}, &packet) ||
            (packet_is_fragment(&packet) && !fragments_add(fragments, &packet, now)) ||
            !packet_read_transport(&packet))
            continue;
        touch(packet.payload);
        if (packet.protocol == IPPROTO_TCP)
            streams_add(streams, &packet, now);
    }
    while (streams_end_one(streams))
        continue;
    streams_free(streams);
    fragments_free(fragments);
    return 0;
}
