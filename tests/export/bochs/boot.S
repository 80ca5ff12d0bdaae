/* A boot sector that enters 64-bit mode, turns AVX-512 on, copies the hard disk to memory and runs it. */
#define PAGE_TABLES 0x1000

        .code16
        cli
        xor %ax, %ax
        mov %ax, %ds
        mov %ax, %es
        mov $PAGE_TABLES, %di
        mov $3 * 4096 / 2, %cx
        rep stosw
        /* The first GiB maps to itself, in pages of 2 MiB. */
        movl $PAGE_TABLES + 0x1003, PAGE_TABLES
        movl $PAGE_TABLES + 0x2003, PAGE_TABLES + 0x1000
        mov $PAGE_TABLES + 0x2000, %di
        mov $0x83, %eax
1:      mov %eax, (%di)
        add $8, %di
        add $0x200000, %eax
        cmp $PAGE_TABLES + 0x3000, %di
        jne 1b
        mov $PAGE_TABLES, %eax
        mov %eax, %cr3
        mov $1 << 5 | 1 << 9 | 1 << 18, %eax /* PAE, OSFXSR and OSXSAVE. */
        mov %eax, %cr4
        mov $0xC0000080, %ecx /* EFER: long mode. */
        mov $1 << 8, %eax
        xor %edx, %edx
        wrmsr
        lgdt descriptors
        mov $0x80000003, %eax /* Paging and protection, and a real FPU. */
        mov %eax, %cr0
        ljmp $8, $long_mode

        .code64
long_mode:
        xor %ecx, %ecx
        mov $0xE7, %eax /* XCR0: x87, SSE, AVX and the three parts of AVX-512's state. */
        xor %edx, %edx
        xsetbv

        /* The ATA registers from 0x1F2 on take a count, of which 0 means 256, a sector and a command. */
        mov $IMAGE_START, %edi
        xor %ebx, %ebx
2:      test %bl, %bl
        jnz 4f
        mov $0x20E000000000, %rax
        mov %ebx, %ecx
        shl $8, %rcx
        or %rcx, %rax
        mov $0x1F2, %dx
3:      out %al, %dx
        shr $8, %rax
        inc %dx
        cmp $0x1F8, %dx
        jne 3b
4:      mov $0x1F7, %dx
        in %dx, %al
        and $0x88, %al /* Busy, and ready with data. */
        cmp $0x08, %al
        jne 4b
        mov $0x1F0, %dx
        mov $256, %ecx
        rep insw
        inc %ebx
        cmp $JOBS_END, %edi
        jb 2b

        mov $IMAGE_START, %esp
        mov $IMAGE_START, %eax
        call *%rax

descriptors: /* The null entry has room for the table's own limit and address. */
        .word 15
        .long descriptors
        .word 0
        .quad 0x00209A0000000000

        .org 510
        .word 0xAA55
