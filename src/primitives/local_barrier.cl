// For kernels whose work-groups have LOCAL_SIZE work-items, which is 1 on a CPU. There barriers are
// slow to compile, and auto-vectorisation is faster than unrolling.
#define PRAGMA(text) _Pragma(#text)
#if LOCAL_SIZE == 1
#define LOCAL_BARRIER
#define UNROLL_ON_GPU(count)
#else
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL_ON_GPU(count) PRAGMA(unroll count)
#endif

// The type of an index. The host defines USE_64_BIT_INDEX where int may be too narrow.
#if defined(USE_64_BIT_INDEX) && USE_64_BIT_INDEX
#define INDEX_TYPE long
#else
#define INDEX_TYPE int
#endif
