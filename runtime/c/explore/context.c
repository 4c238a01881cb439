/* Entering and leaving a run, and returning a value of any type. */
#include <unwind.h>

#include "explore.h"

volatile bool __ucsan_running;
uint64_t __ucsan_outer_stack;
_Alignas(16) uint64_t __ucsan_registers[8];

/* Catches whatever is thrown, so that the destructors on the way run, and then ends the run. */
_Unwind_Reason_Code __ucsan_personality(int version, _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_SEARCH_PHASE) return _URC_HANDLER_FOUND;
    __ucsan_unwound();
}

__asm__(
    ".text\n"
    ".globl __ucsan_enter, __ucsan_escape, __ucsan_guarded, __ucsan_return\n"

    ".type __ucsan_enter, @function\n"
    "__ucsan_enter:\n"
    "  .cfi_startproc\n"
    "  .cfi_undefined %rip\n"
    "  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, __ucsan_outer_stack(%rip)\n"
    "  mov %rsi, %rsp\n"
    "  movb $1, __ucsan_running(%rip)\n"
    "  call *%rdi\n"
    "  ud2\n"
    "  .cfi_endproc\n"

    ".type __ucsan_escape, @function\n"
    "__ucsan_escape:\n"
    "  .cfi_startproc\n"
    "  movb $0, __ucsan_running(%rip)\n"
    "  test %dil, __ucsan_debugging(%rip)\n"
    "  jz 1f\n"
    "  int3\n"
    "1:mov __ucsan_outer_stack(%rip), %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
    "  ret\n"
    "  .cfi_endproc\n"

    ".type __ucsan_guarded, @function\n"
    "__ucsan_guarded:\n"
    "  .cfi_startproc\n"
    "  .cfi_personality 0x1b, __ucsan_personality\n"
    "  push %rax\n"
    "  .cfi_adjust_cfa_offset 8\n"
    "  mov %rdi, %rax\n"
    "  mov %rsi, %rdi\n"
    "  call *%rax\n"
    "  pop %rax\n"
    "  .cfi_adjust_cfa_offset -8\n"
    "  ret\n"
    "  .cfi_endproc\n"

    /* The layout is that of `Registers` in calls.rs. */
    ".type __ucsan_return, @function\n"
    "__ucsan_return:\n"
    "  .cfi_startproc\n"
    "  mov __ucsan_registers+24(%rip), %rcx\n"
    "  jrcxz 2f\n"
    "1:fldz\n"
    "  loop 1b\n"
    "2:mov __ucsan_registers(%rip), %rax\n"
    "  mov __ucsan_registers+8(%rip), %rdx\n"
    "  mov __ucsan_registers+16(%rip), %rcx\n"
    "  movups __ucsan_registers+32(%rip), %xmm0\n"
    "  movups __ucsan_registers+48(%rip), %xmm1\n"
    "  ret\n"
    "  .cfi_endproc\n");
