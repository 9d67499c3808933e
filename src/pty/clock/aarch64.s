// The time functions that vdso.rs copies into a process. They never run here, so they are data.
.pushsection .rodata.tuirec_vdso_code, "a"
.balign 16
.globl tuirec_vdso_code
.hidden tuirec_vdso_code
tuirec_vdso_code:
.Lclock_offset: .quad 0
.Lclock_kernel: .quad 0
    .quad .Lclock_gettime - .Lclock_offset
    .quad .Lclock_gettimeofday - .Lclock_offset
    .quad 0

.Lclock_gettime:
    hint 34 // bti c
    cbz w0, .Lclock_wall // CLOCK_REALTIME
    cmp w0, 5 // CLOCK_REALTIME_COARSE
    b.eq .Lclock_wall
    ldr x16, .Lclock_kernel
    br x16
.Lclock_wall:
    mov x0, x1
    mov x1, 1
    b .Lclock_store

.Lclock_gettimeofday:
    hint 34 // bti c
    cbz x1, .Lclock_no_zone
    str xzr, [x1]
.Lclock_no_zone:
    mov x1, 1000
    cbnz x0, .Lclock_store
    ret

// Stores the monotonic time plus the offset at x0: seconds, and a fraction in units of x1 nanoseconds.
.Lclock_store:
    stp x29, x30, [sp, -48]!
    mov x29, sp
    stp x0, x1, [sp, 16]
    mov w0, 1 // CLOCK_MONOTONIC
    add x1, sp, 32
    ldr x16, .Lclock_kernel
    blr x16
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    mov x4, 0xca00
    movk x4, 0x3b9a, lsl 16 // 1000000000
    madd x3, x2, x4, x3
    ldr x5, .Lclock_offset
    add x3, x3, x5
    udiv x2, x3, x4
    msub x3, x2, x4, x3
    udiv x3, x3, x1
    stp x2, x3, [x0]
    mov w0, 0
    ldp x29, x30, [sp], 48
    ret

.org .Lclock_offset + {size}
.popsection
