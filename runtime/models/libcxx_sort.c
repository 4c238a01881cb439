/* libc++ keeps `std::sort` of plain numbers out of line. */
#include <stdlib.h>

#define SORT(name, type) \
    static int name##_order(const void *a, const void *b) { return *(const type *)a > *(const type *)b; } \
    void name(type *first, type *end) { qsort(first, end - first, sizeof *first, name##_order); }
/* Expands the name before `SORT` pastes to it. */
#define NUMBERS(name, type) SORT(name, type)

NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIaaEEPaEEvT0_S5_T_), signed char)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIccEEPcEEvT0_S5_T_), char)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIddEEPdEEvT0_S5_T_), double)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIffEEPfEEvT0_S5_T_), float)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIhhEEPhEEvT0_S5_T_), unsigned char)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIiiEEPiEEvT0_S5_T_), int)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIjjEEPjEEvT0_S5_T_), unsigned)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIllEEPlEEvT0_S5_T_), long)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessImmEEPmEEvT0_S5_T_), unsigned long)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIssEEPsEEvT0_S5_T_), short)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIttEEPtEEvT0_S5_T_), unsigned short)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIwwEEPwEEvT0_S5_T_), wchar_t)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIxxEEPxEEvT0_S5_T_), long long)
NUMBERS(MODEL(_ZNSt3__16__sortIRNS_6__lessIyyEEPyEEvT0_S5_T_), unsigned long long)
