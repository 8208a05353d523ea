#include "gate/stencil.h"

#include "scan/vector.h"

enum { LONGEST_RUN = 63, LONGEST_PROBE = 3 };

/* The letters and digits with which a text starts. */
struct run {
    size_t size; /* 0 if it is too long */
    bool has_digit;
    bool has_letter;
};

/* Takes padded text. */
static inline struct run run_at(struct text text) {
    uint64_t digits = 0;
    uint64_t ends = ~bits_below(text.size);
    size_t done = 0;
    do {
        lane bytes = lane_load(text.data + done);
        lane are_digits = lane_within(bytes, '0', '9');
        digits |= lane_bits(are_digits) << done;
        ends |= lane_bits(~(are_digits | lane_within(bytes | 0x20, 'a', 'z'))) << done;
        done += LANE_BYTES;
    } while (done < 64 && !(ends & bits_below(done)));
    uint64_t inside = ends ? ~ends & (ends - 1) : 0;
    return (struct run){ends ? lowest_bit(ends) : 0, digits & inside, ~digits & inside};
}

static inline bool fills(struct run run, struct hole hole) {
    return run.has_digit & (!run.has_letter | hole.takes_letters);
}

bool stencil_copy(struct stencil *stencil, const struct event *event) {
    struct body *body = &stencil->body;
    fields_body(event, body);
    if (body->text.size > LONGEST_NOTED_BODY)
        return false;
    body->text.data = memcpy(stencil->text, body->text.data, body->text.size);
    memset(stencil->text + body->text.size, 0, TEXT_PADDING);
    return true;
}

struct trial {
    const struct stencil *stencil;
    const struct weir_field *marks;
    size_t mark_count;
};

static bool has_field(const struct weir_field *fields, size_t count, struct weir_field wanted) {
    for (size_t i = 0; i < count; i++)
        if (fields[i].key == wanted.key && fields[i].value == wanted.value)
            return true;
    return false;
}

/* A run may be a mark itself, or a name or label by which later marks are known. */
static bool keeps_marks(const struct trial *trial, struct hole hole, struct text probe) {
    char text[LONGEST_NOTED_BODY + LONGEST_PROBE + TEXT_PADDING];
    struct body body = trial->stencil->body;
    struct text rest = text_after(body.text, hole.start + hole.size);
    char *end = mempcpy(mempcpy(text, body.text.data, hole.start), probe.data, probe.size);
    memcpy(end, rest.data, rest.size + TEXT_PADDING);
    body.text = text_between(text, end + rest.size);
    struct weir_field fields[WEIR_FIELDS_MAX];
    size_t count = fields_cut(&body, fields, NULL);
    for (size_t i = 0; i < trial->mark_count; i++)
        if (!has_field(fields, count, trial->marks[i]))
            return false;
    return true;
}

/* Two numbers are tried, since either may be the one that is there. */
static bool try_hole(const struct trial *trial, struct hole *hole) {
    if (!keeps_marks(trial, *hole, TEXT("17")) || !keeps_marks(trial, *hole, TEXT("42")))
        return false;
    hole->takes_letters =
        keeps_marks(trial, *hole, TEXT("1x7")) && keeps_marks(trial, *hole, TEXT("x17"));
    return true;
}

void stencil_cut_holes(struct stencil *stencil, const struct weir_field *marks, size_t mark_count) {
    const struct trial trial = {stencil, marks, mark_count};
    struct text text = stencil->body.text;
    stencil->hole_count = stencil->in_use = 0;
    for (size_t start = 0, end, tried = 0; start < text.size && tried < MOST_HOLES;
         start = end + 1) {
        for (end = start; g_ascii_isalnum(text.data[end]);)
            end++;
        struct hole hole = {start, end - start, false};
        struct run own = run_at(text_after(text, start));
        if (end - start > LONGEST_RUN || !own.has_digit)
            continue;
        tried++;
        if (try_hole(&trial, &hole) && fills(own, hole))
            stencil->holes[stencil->hole_count++] = hole;
    }
}

enum { NOWHERE = UINT16_MAX, IN_A_HOLE = NOWHERE - 1 };

/* Returns the place in the stencil at which the line first differs. Each hole in use is read, even
 * where the line has the same in it. So all lines that fit take the same branches, and the CPU can
 * work on several at once. */
static inline size_t find_misfit(const struct stencil *stencil, struct text line) {
    size_t done = 0;
    for (uint64_t left = stencil->in_use; left; left = without_lowest(left)) {
        struct hole hole = stencil->holes[lowest_bit(left)];
        struct text fixed = {stencil->text + done, hole.start - done};
        if (G_UNLIKELY(line.size < fixed.size ||
                       !padded_equal(fixed, (struct text){line.data, fixed.size})))
            return done + padded_common_start(fixed, line);
        line = (struct text){line.data + fixed.size, line.size - fixed.size};
        struct run run = run_at(line);
        if (G_UNLIKELY(!fills(run, hole)))
            return IN_A_HOLE;
        line = (struct text){line.data + run.size, line.size - run.size};
        done = hole.start + hole.size;
    }
    struct text rest = text_after(stencil->body.text, done);
    return G_LIKELY(padded_equal(rest, line)) ? NOWHERE : done + padded_common_start(rest, line);
}

/* Returns whether there is one at that place, or just before it, that was not in use. */
G_GNUC_NO_INLINE static bool begin_to_use_hole(struct stencil *stencil, size_t place) {
    uint64_t before = stencil->in_use;
    for (size_t i = 0; i < stencil->hole_count && stencil->holes[i].start <= place; i++)
        stencil->in_use |= (uint64_t)(place - stencil->holes[i].start <= stencil->holes[i].size)
                           << i;
    return stencil->in_use != before;
}

inline bool stencil_fits(struct stencil *stencil, const struct body *body) {
    for (size_t misfit; (misfit = find_misfit(stencil, body->text)) != NOWHERE;)
        if (misfit == IN_A_HOLE || !begin_to_use_hole(stencil, misfit))
            return false;
    return body->process_id_word == stencil->body.process_id_word;
}
