// Tells Python which builds of the kernels this processor can run, before any of them is loaded.

#ifdef __x86_64__
int runs_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

int runs_avx512(void) {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && runs_avx2();
}
#else
int runs_avx2(void) { return 0; }
int runs_avx512(void) { return 0; }
#endif

#ifdef GLUONQA_BFLOAT16
int runs_bfloat16(void) { return __builtin_cpu_supports("avx512bf16") && runs_avx512(); }
#else
int runs_bfloat16(void) { return 0; }
#endif

int runs_portable(void) { return 1; }
