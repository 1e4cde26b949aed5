// Work so small that the cost is all overhead.
#pragma once
#include "support.hpp"

void latency() {
  for (auto name : {"launch_async", "launch_fence"}) {  // an OpenMP region always ends in a barrier
    Workload w(name, 0, nullptr, nullptr);
    w.run("region", [] { PAR for (int i = 0; i < 1; ++i) asm volatile(""); });
  }
  {
    Buf<double> A(SMALL);
    A.fill(1);
    double r, *a = A.p;
    Workload w("reduce_small", 0, [&] { r = -1; }, [&] { return r == ref_small(); });
    w.run("parallel", [&] {
      double s = 0;
#pragma omp parallel for simd reduction(+ : s)
      for (int i = 0; i < SMALL; ++i) s += a[i];
      r = s;
    });
    w.run("one_thread", [&] {
      double s = 0;
      asm volatile("" ::: "memory");
#pragma omp simd reduction(+ : s)
      for (int i = 0; i < SMALL; ++i) s += a[i];
      asm volatile("" : "+x"(s));
      r = s;
    });
  }
  Workload w("alloc_1mib", 0, nullptr, nullptr);
  auto cycle = [](auto zero) {
    char* p = (char*)aligned_alloc(64, MIB);
    p[12345] = 1; asm volatile("" ::"r"(p) : "memory");
    zero(p); asm volatile("" ::"r"(p) : "memory");
    if (p[12345]) abort();
    free(p);
  };
  w.run("memset", [&] { cycle([](char* p) { memset(p, 0, MIB); }); });
  w.run("parallel_memset", [&] { cycle([](char* p) { shares(MIB, [=](size_t, size_t b, size_t e) { memset(p + b, 0, e - b); }); }); });
}
