#include "gate/likes.h"

#include "scan/vector.h"

enum { MODELS = 32, NO_WORD = UINT8_MAX };

/* A model is renewed after this many lines, since words such as a date stay different once they
 * have changed. A kind whose lines are too unlike is tried again as seldom. */
enum { MODEL_LIFE = 128, MISSES_TO_REST = 4 };

struct model {
    unsigned uses_left;
    unsigned misses; /* in a row */
    bool is_usable;
    struct body body; /* in `text` */
    size_t field_count;
    struct weir_field fields[WEIR_FIELDS_MAX];
    struct cut cut;
    uint8_t word_at[LONGEST_NOTED_BODY + 1]; /* that has each byte, or ends before it */
    char text[LONGEST_NOTED_BODY + TEXT_PADDING];
};

struct likes {
    struct model models[MODELS];
};

struct likes *likes_new(void) {
    return g_new0(struct likes, 1);
}

void likes_free(struct likes *likes) {
    g_free(likes);
}

G_GNUC_NO_INLINE static void renew(struct model *model, const struct body *body) {
    model->uses_left = MODEL_LIFE;
    model->misses = 0;
    model->is_usable = body->text.size <= LONGEST_NOTED_BODY;
    if (!model->is_usable)
        return;
    model->body = *body;
    model->body.text.data = memcpy(model->text, body->text.data, body->text.size + WORD_LOOKAHEAD);
    model->field_count = fields_cut(&model->body, model->fields, &model->cut);
    model->is_usable = model->cut.count < MOST_NOTED_WORDS;
    memset(model->word_at, NO_WORD, body->text.size + 1);
    for (size_t i = 0; i < model->cut.count; i++) {
        struct text word = model->cut.words[i].text;
        memset(model->word_at + (word.data - model->text), (int)i, word.size + 1);
    }
}

/* False if the line differs in more than its words, or in so many that nothing would be saved. */
static inline bool follow(const struct model *model, struct text line, struct weir_field *fields) {
    const struct cut *cut = &model->cut;
    struct text rest = model->body.text;
    memcpy(fields, model->fields, model->field_count * sizeof *fields);
    for (size_t allowed = cut->count / 2, first_left = 0;; allowed--) {
        size_t same = padded_common_start(line, rest);
        if (same == line.size && same == rest.size)
            return true;
        size_t index = model->word_at[rest.data + same - model->text];
        if (index == NO_WORD || index < first_left || !allowed)
            return false;
        struct text old = cut->words[index].text;
        line = text_after(line, old.data - rest.data);
        size_t size = fields_cut_again(cut, index, line, fields);
        if (!size)
            return false;
        line = text_after(line, size);
        rest = text_between(text_end(old), text_end(rest));
        first_left = index + 1;
    }
}

static inline bool is_like(const struct model *model, const struct body *body,
                           struct weir_field *fields) {
    return model->is_usable && body->process_id_word == model->body.process_id_word &&
           body->text.size <= LONGEST_NOTED_BODY && follow(model, body->text, fields);
}

HOT_LOOP size_t likes_read_fields(struct likes *likes, const struct event *event,
                                  struct weir_field fields[WEIR_FIELDS_MAX]) {
    struct model *model = &likes->models[event->kind % MODELS];
    struct body body;
    fields_body(event, &body);
    if (!model->uses_left--)
        renew(model, &body);
    if (model->misses < MISSES_TO_REST && is_like(model, &body, fields)) {
        model->misses = 0;
        return model->field_count;
    }
    model->misses++;
    return fields_cut(&body, fields, NULL);
}
