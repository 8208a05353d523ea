#include "transport/kafka/handover.h"

#define HEADING TEXT("weir 1")
#define MORE TEXT("*")

/* Brokers take 4096 bytes by default. */
enum { LONGEST_NOTE = 4000, AT_ONCE = 16 };

/* An inherited note stands for this much of the partition's time, while its storms start anew. */
static const weir_time INHERITED_FOR = 5 * WEIR_SECOND;

struct draft {
    GString *text;
    bool has_more;
};

static void add_line(struct draft *draft, struct text line) {
    if (!draft->text->len)
        g_string_append(draft->text, HEADING.data);
    g_string_append_c(draft->text, '\n');
    g_string_append_len(draft->text, line.data, (gssize)line.size);
}

static void add_source(struct draft *draft, const struct weir_handover *handover) {
    char rate[G_ASCII_DTOSTR_BUF_SIZE] = "-";
    if (handover->baseline >= 0)
        g_ascii_formatd(rate, sizeof rate, "%.2f", handover->baseline);
    g_autofree char *line = g_strjoin(" ", rate, handover->name, NULL);
    if (draft->text->len + strlen(line) > LONGEST_NOTE)
        draft->has_more = true;
    else
        add_line(draft, text_of(line));
}

static void add_sources(const struct weir *engine, GPtrArray *partitions, struct draft *drafts) {
    struct weir_handover handovers[AT_ONCE];
    size_t count;
    for (size_t cursor = 0; (count = weir_list_handovers(engine, &cursor, handovers, AT_ONCE));)
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < partitions->len; j++)
                if (((struct partition *)partitions->pdata[j])->stream == handovers[i].stream &&
                    !drafts[j].has_more)
                    add_source(&drafts[j], &handovers[i]);
}

static bool keeps_inherited_note(const struct partition *partition) {
    return partition->note->len &&
           (!partition->first_count || partition->clock - partition->began < INHERITED_FOR);
}

void handover_write_notes(const struct weir *engine, GPtrArray *partitions) {
    g_autofree struct draft *drafts = g_new0(struct draft, partitions->len);
    for (size_t i = 0; i < partitions->len; i++)
        drafts[i].text = g_string_new(NULL);
    add_sources(engine, partitions, drafts);
    bool has_strangers = weir_totals(engine).strangers_shedding;
    for (size_t i = 0; i < partitions->len; i++) {
        struct partition *partition = partitions->pdata[i];
        g_autoptr(GString) text = drafts[i].text;
        if (drafts[i].has_more || has_strangers)
            add_line(&drafts[i], MORE);
        if ((!text->len && keeps_inherited_note(partition)) ||
            g_string_equal(text, partition->note))
            continue;
        g_string_assign(partition->note, text->str);
        partition->note_is_committed = false;
    }
}

static void read_source(struct weir *engine, struct text line) {
    struct text rate = text_split(&line, ' ');
    double baseline = -1;
    if (!line.size || line.size > WEIR_NAME_MAX ||
        !(text_equal(rate, TEXT("-")) || text_to_number(rate, &baseline)))
        return;
    struct weir_handover handover = {.baseline = (float)MIN(baseline, 1e9)};
    memcpy(handover.name, line.data, line.size);
    weir_inherit(engine, &handover);
}

void handover_read_note(struct weir *engine, struct partition *partition, struct text note) {
    struct text rest = note;
    if (!note.size || !text_equal(text_split(&rest, '\n'), HEADING))
        return;
    g_string_append_len(partition->note, note.data, (gssize)note.size);
    while (rest.size) {
        struct text line = text_split(&rest, '\n');
        if (text_equal(line, MORE))
            partition->is_crowded = true;
        else
            read_source(engine, line);
    }
}
