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
    .quad .Lclock_time - .Lclock_offset

// The monotonic time plus the offset: seconds in rax, nanoseconds in rdx. Keeps rdi and rsi.
.Lclock_now:
    push rdi
    push rsi
    sub rsp, 16
    mov edi, 1 // CLOCK_MONOTONIC
    mov rsi, rsp
    call qword ptr [rip + .Lclock_kernel]
    pop rax
    pop rdx
    mov ecx, 1000000000
    imul rax, rcx
    add rax, rdx
    add rax, qword ptr [rip + .Lclock_offset]
    xor edx, edx
    div rcx
    pop rsi
    pop rdi
    ret

.Lclock_gettime:
    endbr64
    test edi, edi // CLOCK_REALTIME
    je .Lclock_wall
    cmp edi, 5 // CLOCK_REALTIME_COARSE
    je .Lclock_wall
    jmp qword ptr [rip + .Lclock_kernel]
.Lclock_wall:
    call .Lclock_now
    mov qword ptr [rsi], rax
    mov qword ptr [rsi + 8], rdx
    xor eax, eax
    ret

.Lclock_gettimeofday:
    endbr64
    test rdi, rdi
    je .Lclock_zone
    call .Lclock_now
    mov qword ptr [rdi], rax
    mov eax, edx
    xor edx, edx
    mov ecx, 1000
    div ecx
    mov qword ptr [rdi + 8], rax
.Lclock_zone:
    xor eax, eax
    test rsi, rsi
    je .Lclock_return
    mov qword ptr [rsi], rax
    ret

.Lclock_time:
    endbr64
    call .Lclock_now
    test rdi, rdi
    je .Lclock_return
    mov qword ptr [rdi], rax
.Lclock_return:
    ret

.org .Lclock_offset + {size}
.popsection
