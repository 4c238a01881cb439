// Freestanding code with kernel flags: its allocator, sections, error pointers and undefined symbols.
// METADATA: start.yaml
// FLAG: 151,1 152,1 200,1
// ENV: run_defaults
// CFLAGS: -O2 -ffreestanding -nostdinc -mcmodel=kernel -mno-red-zone -mno-sse -fno-pic -fno-common
void *kmalloc(unsigned long size, unsigned flags);
void kfree(const void *block);
int printk(const char *format, ...);
_Noreturn void exit(int code);
struct socket *socket_lookup(int id);
extern unsigned long volatile jiffies;
static int limit __attribute__((section(".data..read_mostly"), used)) = 4;

__attribute__((section(".init.text"))) int start(int id, unsigned length) {
    struct socket *socket = socket_lookup(id);
    if ((unsigned long)socket >= -4095UL) {
        if ((long)socket == -22 && jiffies == 100) exit(200);
        return printk("no socket %d\n", id);
    }
    volatile char *name = kmalloc(16, 0xcc0);
    if (!name || length > 16) return -12;
    name[length] = 0;
    kfree((void *)name);
    return id == 7 ? name[0] : 0;
}
