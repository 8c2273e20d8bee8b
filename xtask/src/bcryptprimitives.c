// The one function of this library that Rust's standard library imports. Wine 8, which Debian 12 has, lacks it.

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
