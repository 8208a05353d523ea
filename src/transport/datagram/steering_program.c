#include "transport/datagram/steering_program.h"

#include <linux/filter.h>
#include <sys/socket.h>

static const uint32_t MIXER = 0x9e3779b1;

enum { IPV4_SOURCE = 12, IPV6_SOURCE = 8, PRI_DIGITS = 3, LEAST_PRIORITY_SEVERITY = 2 };

/* The program's scratch memory. */
enum { KEY, FIRST_SOCKET, DIGIT };

/* Where a jump goes. The others stand in for distances until `land` knows them. */
enum label { NEXT, TO_SEVERITY = 253, TO_SENDERS, TO_LIMITED };

struct program {
    unsigned short size;
    struct sock_filter code[MOST_LIMITED_SENDERS + 96];
};

static void emit(struct program *program, uint16_t operation, uint32_t operand) {
    program->code[program->size++] = (struct sock_filter)BPF_STMT(operation, operand);
}

static void branch(struct program *program, uint16_t test, uint32_t operand, enum label if_so,
                   enum label if_not) {
    program->code[program->size++] =
        (struct sock_filter)BPF_JUMP(BPF_JMP | test, operand, if_so, if_not);
}

static void land(struct program *program, enum label label) {
    for (size_t i = 0; i < program->size; i++) {
        struct sock_filter *jump = &program->code[i];
        jump->jt = jump->jt == label ? program->size - i - 1 : jump->jt;
        jump->jf = jump->jf == label ? program->size - i - 1 : jump->jf;
    }
}

uint32_t steering_key(const struct address *address) {
    uint32_t words[4];
    memcpy(words, address->bytes, sizeof words);
    uint32_t key = 0;
    for (size_t i = address_is_v4(address) ? 3 : 0; i < 4; i++)
        key = (key ^ ntohl(words[i])) * MIXER;
    return key;
}

/* By address alone, since many senders use a new port for each datagram. */
static void choose_worker(struct program *program, bool is_v6, size_t worker_count) {
    emit(program, BPF_LDX | BPF_IMM, 0);
    for (int word = 0; word < (is_v6 ? 4 : 1); word++) {
        emit(program, BPF_LD | BPF_ABS,
             SKF_NET_OFF + (is_v6 ? IPV6_SOURCE : IPV4_SOURCE) + 4 * word);
        emit(program, BPF_ALU | BPF_XOR | BPF_X, 0);
        emit(program, BPF_ALU | BPF_MUL, MIXER);
        emit(program, BPF_MISC | BPF_TAX, 0);
    }
    emit(program, BPF_ST, KEY);
    emit(program, BPF_ALU | BPF_RSH, 16);
    emit(program, BPF_ALU | BPF_MUL, worker_count);
    emit(program, BPF_ALU | BPF_RSH, 16);
    emit(program, BPF_ALU | BPF_MUL, CLASS_COUNT);
    emit(program, BPF_ST, FIRST_SOCKET);
}

static void choose_class(struct program *program, enum traffic_class chosen) {
    emit(program, BPF_LD | BPF_MEM, FIRST_SOCKET);
    emit(program, BPF_ALU | BPF_ADD, chosen);
    emit(program, BPF_RET | BPF_A, 0);
}

/* X = 10 X + the digit whose character is in A. */
static void add_digit(struct program *program) {
    emit(program, BPF_ALU | BPF_SUB, '0');
    branch(program, BPF_JGT, 9, TO_SENDERS, NEXT);
    emit(program, BPF_ST, DIGIT);
    emit(program, BPF_MISC | BPF_TXA, 0);
    emit(program, BPF_ALU | BPF_MUL, 10);
    emit(program, BPF_LDX | BPF_MEM, DIGIT);
    emit(program, BPF_ALU | BPF_ADD | BPF_X, 0);
    emit(program, BPF_MISC | BPF_TAX, 0);
}

static void pick_out_priority(struct program *program) {
    /* A load past the end would stop the program with socket 0, which is another worker's. */
    emit(program, BPF_LD | BPF_LEN, 0);
    branch(program, BPF_JGE, PRI_DIGITS + 2, NEXT, TO_SENDERS);
    emit(program, BPF_LD | BPF_B | BPF_ABS, 0);
    branch(program, BPF_JEQ, '<', NEXT, TO_SENDERS);
    emit(program, BPF_LDX | BPF_IMM, 0);
    emit(program, BPF_LD | BPF_B | BPF_ABS, 1);
    for (uint32_t digits = 1; digits <= PRI_DIGITS; digits++) {
        add_digit(program);
        emit(program, BPF_LD | BPF_B | BPF_ABS, digits + 1);
        branch(program, BPF_JEQ, '>', TO_SEVERITY, digits < PRI_DIGITS ? NEXT : TO_SENDERS);
    }
    land(program, TO_SEVERITY);
    emit(program, BPF_MISC | BPF_TXA, 0);
    emit(program, BPF_ALU | BPF_AND, 7);
    branch(program, BPF_JGT, LEAST_PRIORITY_SEVERITY, TO_SENDERS, NEXT);
    choose_class(program, CLASS_PRIORITY);
    land(program, TO_SENDERS);
}

static void pick_out_limited(struct program *program, const struct steering_plan *plan) {
    emit(program, BPF_LD | BPF_MEM, KEY);
    for (size_t i = 0; i < plan->limited_count; i++)
        branch(program, BPF_JEQ, plan->limited[i], TO_LIMITED, NEXT);
    choose_class(program, CLASS_ORDINARY);
    land(program, TO_LIMITED);
    choose_class(program, CLASS_LIMITED);
}

bool steering_program_attach(int fd, const struct steering_plan *plan) {
    int family = AF_INET;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    struct program program = {0};
    choose_worker(&program, family == AF_INET6, plan->worker_count);
    if (plan->reads_priority)
        pick_out_priority(&program);
    pick_out_limited(&program, plan);
    struct sock_fprog filter = {program.size, program.code};
    return setsockopt(fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &filter, sizeof filter) == 0;
}
