// Every kernel. clang compiles this without CUDA's headers, and a host compiler can too, given the first definitions.
//
// Each parameter is eight bytes. Threads share no memory and never wait for each other, so any order of them will do.

using u32 = unsigned;
using u64 = unsigned long long;
using u128 = unsigned __int128;

#ifdef __CUDA__
#define INLINE static __attribute__((device, always_inline))
#define CALLED static __attribute__((device, noinline))
#define KERNEL(name, ...) extern "C" __attribute__((global)) void name(__VA_ARGS__)
INLINE u64 thread() {
    return (u64)__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
}
INLINE u32 count_up(u32 *counter) { return __nvvm_atom_add_gen_i((int *)counter, 1); }
#endif

#define UNROLLED _Pragma("unroll")

#include "aes.cuh"
#include "ring.cuh"

#include "field.cuh"
#include "curve.cuh"
#include "msm.cuh"
