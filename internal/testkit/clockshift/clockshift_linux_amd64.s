#include "textflag.h"

#define SYS_clock_gettime 228

// The runtime calls this as C: the clock is in DI, and SI points to a timespec.
TEXT clockGettime<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  $SYS_clock_gettime, AX
	SYSCALL
	TESTL DI, DI // CLOCK_REALTIME is 0
	JNE   done
	MOVQ  ·shift(SB), CX
	MOVQ  (CX), CX
	ADDQ  CX, (SI)

done:
	RET

TEXT ·shiftedClock(SB), NOSPLIT, $0-8
	LEAQ clockGettime<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
