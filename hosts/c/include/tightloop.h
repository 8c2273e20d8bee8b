/* tightloop: a JIT compiler for loops over arrays.
 *
 * A function that can fail takes `error` last. If that is not null, it is set to null on success, and else to an error
 * that the caller frees. Any other null pointer is an error, unless it says otherwise; freeing null does nothing.
 * Any number of threads may use one compiler or kernel at once. */

#ifndef TIGHTLOOP_H
#define TIGHTLOOP_H

/* Made by cbindgen from hosts/c/src. To renew it: TIGHTLOOP_BLESS=1 cargo xtask hosts c */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A size or a rank that a kernel leaves open.
#define TL_ANY -1

// How a function has ended.
typedef enum tl_status {
  // Well.
  TL_OK,
  // A null pointer, or an array of the wrong type or shape. Nothing has run.
  TL_BAD_ARGUMENT,
  // A text or a formula with a mistake in it.
  TL_BAD_PROGRAM,
  // A valid program that tightloop cannot run.
  TL_UNSUPPORTED,
  // A program past a limit, or a call past that of memory.
  TL_LIMIT,
  // A fault while running, such as an index out of range. Outputs may be partly written.
  TL_FAULT,
  // A fault of tightloop itself.
  TL_INTERNAL,
} tl_status;

// The type of an element. It is passed as a `uint32_t`.
typedef enum tl_dtype {
  // A byte that is 0 or 1.
  TL_BOOL = 1,
  TL_I8,
  TL_U8,
  TL_I16,
  TL_U16,
  TL_I32,
  TL_U32,
  TL_I64,
  TL_U64,
  TL_F16,
  TL_BF16,
  TL_F32,
  TL_F64,
} tl_dtype;

// What has gone wrong.
typedef struct tl_error tl_error;

// A compiler. Make one and keep it.
typedef struct tl_jit tl_jit;

// A compiled function. It may outlive its compiler.
typedef struct tl_kernel tl_kernel;

// The arrays that a run has made.
typedef struct tl_results tl_results;

// An array in the caller's memory. A scalar is one of rank 0.
typedef struct tl_array {
  // The element whose indices are all 0, aligned for its type. It may be null if there is none.
  void *data;
  // A `tl_dtype`.
  uint32_t dtype;
  // The number of dimensions.
  size_t rank;
  // The size of each dimension.
  const size_t *shape;
  // The step of each dimension in elements, which may be 0 or negative; null for row-major without gaps.
  const ptrdiff_t *strides;
  // Whether a kernel may write it.
  bool is_writable;
} tl_array;

// A variable of a formula.
typedef struct tl_variable {
  // Its name in the formula.
  const char *name;
  // A `tl_dtype` other than `TL_BF16`.
  uint32_t dtype;
  // The number of its dimensions; 0 for a scalar. Those that line up from the last must be of one size.
  size_t rank;
} tl_variable;

// A parameter of a kernel. What it points to lives as long as the kernel.
typedef struct tl_parameter {
  // Its name, or an empty string.
  const char *name;
  // A `tl_dtype`, or 0 if C cannot pass it.
  uint32_t dtype;
  // The number of its dimensions, or `TL_ANY`.
  ptrdiff_t rank;
  // The size of each dimension, or `TL_ANY`.
  const ptrdiff_t *shape;
  // Whether the kernel may write it.
  bool is_written;
  // Whether `tl_run` makes it, rather than takes it.
  bool is_output;
} tl_parameter;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Calls a kernel on one array for each parameter, its outputs included. An output of a formula or of StableHLO may
// overlap inputs, which are then copied; nothing else is.
enum tl_status tl_call(const struct tl_kernel *kernel,
                       const struct tl_array *arrays,
                       size_t count,
                       struct tl_error **error);

// Calls a kernel on one array for each parameter that is no output. It gives the outputs, and then what the function
// returns; or null on an error.
struct tl_results *tl_run(const struct tl_kernel *kernel,
                          const struct tl_array *inputs,
                          size_t count,
                          struct tl_error **error);

// The number of results; 0 for null.
size_t tl_results_count(const struct tl_results *results);

// Describes the result at `position` in `array`. It is row-major, only to be read, and lives as long as `results`.
enum tl_status tl_results_get(const struct tl_results *results,
                              size_t position,
                              struct tl_array *array,
                              struct tl_error **error);

// Frees results.
void tl_results_free(struct tl_results *results);

// The sort of error; `TL_OK` for null.
enum tl_status tl_error_status(const struct tl_error *error);

// Its place, what was expected and what was found, in UTF-8. It lives as long as the error, and is never null.
const char *tl_error_message(const struct tl_error *error);

// Its line in the text or the formula, from 1; 0 if it has none.
uint32_t tl_error_line(const struct tl_error *error);

// Its column, in bytes from 1; 0 if it has none.
uint32_t tl_error_column(const struct tl_error *error);

// Frees an error.
void tl_error_free(struct tl_error *error);

// A compiler for this processor. A call of its kernels uses up to `threads`, the caller's included, and may allocate
// `memory_limit` bytes. With 0 threads it uses the caller's alone, and a limit of 0 is half of the process's memory.
struct tl_jit *tl_jit_new(size_t threads, size_t memory_limit, struct tl_error **error);

// Frees a compiler.
void tl_jit_free(struct tl_jit *jit);

// Compiles the one public function of a text of MLIR or StableHLO. It returns null on an error.
struct tl_kernel *tl_compile_text(const struct tl_jit *jit, const char *text, struct tl_error **error);

// Compiles a formula in Python's syntax, with NumPy's meaning. The kernel takes `count` `variables` in their order,
// and then the output. It returns null on an error.
struct tl_kernel *tl_compile_formula(const struct tl_jit *jit,
                                     const char *formula,
                                     const struct tl_variable *variables,
                                     size_t count,
                                     struct tl_error **error);

// The number of arrays that `tl_call` takes; 0 for null.
size_t tl_kernel_parameter_count(const struct tl_kernel *kernel);

// Describes the parameter at `position` in `parameter`.
enum tl_status tl_kernel_parameter(const struct tl_kernel *kernel,
                                   size_t position,
                                   struct tl_parameter *parameter,
                                   struct tl_error **error);

// Frees a kernel that no thread is calling.
void tl_kernel_free(struct tl_kernel *kernel);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TIGHTLOOP_H */
