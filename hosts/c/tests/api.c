/* The interface as C sees it. `cargo xtask hosts c` runs this under AddressSanitizer, which also finds leaks. */

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "tightloop.h"

static tl_jit *jit;
static tl_error *error;

/* Checks the last error, and frees it. */
static void expect(tl_status status, const char *part) {
    if (tl_error_status(error) != status || !strstr(tl_error_message(error), part)) {
        fprintf(stderr, "expected %d with \"%s\", found %d: %s\n", status, part, tl_error_status(error),
                tl_error_message(error));
        assert(false);
    }
    tl_error_free(error);
}

static tl_array vector(void *data, tl_dtype dtype, const size_t *size) {
    return (tl_array){.data = data, .dtype = dtype, .rank = 1, .shape = size, .is_writable = true};
}

static void a_null_pointer_is_an_error(void) {
    tl_variable x = {"x", TL_F64, 1}, nameless = {NULL, TL_F64, 1};
    assert(!tl_compile_text(NULL, "", &error));
    expect(TL_BAD_ARGUMENT, "`jit`");
    assert(!tl_compile_text(jit, NULL, &error));
    expect(TL_BAD_ARGUMENT, "`text`");
    assert(!tl_compile_formula(jit, "x", NULL, 1, &error));
    expect(TL_BAD_ARGUMENT, "`variables`");
    assert(!tl_compile_formula(jit, "x", &nameless, 1, &error));
    expect(TL_BAD_ARGUMENT, "`name`");
    assert(!tl_compile_formula(jit, NULL, &x, 1, NULL));

    tl_kernel *kernel = tl_compile_formula(jit, "x", &x, 1, NULL);
    size_t one = 1, none = 0;
    tl_array no_data[] = {vector(NULL, TL_F64, &one), vector(NULL, TL_F64, &one)}, no_shape = vector(&one, TL_F64, NULL);
    assert(tl_call(NULL, no_data, 2, NULL) == TL_BAD_ARGUMENT && tl_call(kernel, NULL, 2, NULL) == TL_BAD_ARGUMENT);
    tl_call(kernel, no_data, 2, &error);
    expect(TL_BAD_ARGUMENT, "`data`");
    assert(!tl_run(kernel, &no_shape, 1, &error));
    expect(TL_BAD_ARGUMENT, "`shape`");
    no_data[0].shape = no_data[1].shape = &none;
    assert(tl_call(kernel, no_data, 2, &error) == TL_OK && !error);
    assert(tl_kernel_parameter(kernel, 0, NULL, NULL) == TL_BAD_ARGUMENT);
    assert(tl_results_get(NULL, 0, no_data, NULL) == TL_BAD_ARGUMENT);
    assert(tl_kernel_parameter_count(NULL) == 0 && tl_results_count(NULL) == 0 && tl_error_line(NULL) == 0);
    tl_kernel_free(kernel);
    tl_kernel_free(NULL), tl_jit_free(NULL), tl_results_free(NULL), tl_error_free(NULL);
}

static void a_mistake_has_its_place(void) {
    tl_variable variables[] = {{"speed", TL_F64, 1}, {"speed", TL_F32, 1}, {"x", 99, 1}, {"x", TL_F32, (size_t)-1}};
    assert(!tl_compile_formula(jit, "2 * sped", variables, 1, &error));
    assert(tl_error_line(error) == 1 && tl_error_column(error) == 5);
    expect(TL_BAD_PROGRAM, "did you mean `speed`?");
    tl_compile_formula(jit, "speed", variables, 2, &error);
    expect(TL_BAD_ARGUMENT, "one variable `speed`");
    tl_compile_formula(jit, "x", variables + 2, 1, &error);
    expect(TL_BAD_ARGUMENT, "found 99");
    tl_compile_formula(jit, "x", variables + 3, 1, &error);
    expect(TL_BAD_ARGUMENT, "a rank of at most");
    tl_compile_text(jit, "\xff", &error);
    expect(TL_BAD_ARGUMENT, "UTF-8");
    tl_compile_text(jit, "func.func @f() {\n  return %missing : i32\n}", &error);
    assert(tl_error_line(error) == 2);
    expect(TL_BAD_PROGRAM, "%missing");
}

static void a_formula_takes_its_variables_in_the_order_declared(void) {
    tl_variable variables[] = {{"unused", TL_BOOL, 0}, {"b", TL_U8, 1}, {"a", TL_I16, 2}};
    tl_kernel *kernel = tl_compile_formula(jit, "sum(a - b, axis=1)", variables, 3, &error);
    tl_parameter output;
    assert(tl_kernel_parameter_count(kernel) == 4 && tl_kernel_parameter(kernel, 3, &output, NULL) == TL_OK);
    assert(output.dtype == TL_I64 && output.rank == 1 && output.shape[0] == TL_ANY && output.is_output);
    assert(tl_kernel_parameter(kernel, 4, &output, NULL) == TL_BAD_ARGUMENT);

    bool unused = false;
    uint8_t b[] = {200, 1};
    int16_t a[] = {1, 2, 3, 4, 5, 6};
    size_t shape[] = {3, 2};
    ptrdiff_t transposed[] = {1, 3};
    tl_array inputs[] = {{&unused, TL_BOOL}, vector(b, TL_U8, shape + 1), {a, TL_I16, 2, shape, transposed}}, sums;
    tl_results *results = tl_run(kernel, inputs, 3, &error);
    assert(tl_results_count(results) == 1 && tl_results_get(results, 0, &sums, NULL) == TL_OK);
    assert(sums.shape[0] == 3 && !memcmp(sums.data, (int64_t[]){-196, -194, -192}, 24));

    inputs[1].dtype = TL_I8;
    tl_run(kernel, inputs, 3, &error);
    expect(TL_BAD_ARGUMENT, "expected TL_U8 for array 1, found TL_I8");
    tl_call(kernel, inputs, 3, &error);
    expect(TL_BAD_ARGUMENT, "expected 4 arrays, found 3");
    tl_kernel_free(kernel);
    tl_results_free(results);
}

static void an_output_may_overlap_an_input_but_has_to_be_writable(void) {
    tl_variable x = {"x", TL_I32, 1};
    tl_kernel *kernel = tl_compile_formula(jit, "x * 10", &x, 1, &error);
    int32_t numbers[] = {1, 2, 3, 4};
    size_t size = 4;
    ptrdiff_t backwards = -1;
    tl_array arrays[] = {{numbers + 3, TL_I32, 1, &size, &backwards}, vector(numbers, TL_I32, &size)};
    assert(tl_call(kernel, arrays, 2, &error) == TL_OK && !memcmp(numbers, (int32_t[]){40, 30, 20, 10}, 16));
    arrays[1].is_writable = false;
    assert(tl_call(kernel, arrays, 2, NULL) == TL_BAD_ARGUMENT && numbers[0] == 40);
    tl_kernel_free(kernel);
}

static void a_fault_is_an_error_and_the_kernel_goes_on(void) {
    tl_kernel *kernel = tl_compile_text(jit,
                                        "func.func @at(%x: memref<?xf64>, %i: index) -> f64 {\n"
                                        "  %element = memref.load %x[%i] : memref<?xf64>\n"
                                        "  return %element : f64\n"
                                        "}",
                                        &error);
    double x[] = {0.5, 1.5};
    size_t size = 2, index = 2;
    tl_array inputs[] = {vector(x, TL_F64, &size), {&index, TL_U64}}, element;
    assert(!tl_run(kernel, inputs, 2, &error) && tl_error_line(error) == 2);
    expect(TL_FAULT, "index 2 is out of bounds");
    index = 1;
    tl_call(kernel, inputs, 2, &error);
    expect(TL_BAD_ARGUMENT, "`tl_run`");
    tl_results *results = tl_run(kernel, inputs, 2, &error);
    assert(tl_results_get(results, 0, &element, NULL) == TL_OK && element.rank == 0 && *(double *)element.data == 1.5);
    tl_results_free(results);
    tl_kernel_free(kernel);
}

static void *negate_by_stablehlo(void *number) {
    tl_kernel *kernel = tl_compile_text(jit,
                                        "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n"
                                        "  %y = stablehlo.negate %x : tensor<f32>\n"
                                        "  return %y : tensor<f32>\n"
                                        "}",
                                        NULL);
    tl_array both = {.data = number, .dtype = TL_F32, .is_writable = true};
    assert(tl_call(kernel, (tl_array[]){both, both}, 2, NULL) == TL_OK);
    tl_kernel_free(kernel);
    return NULL;
}

static void threads_share_a_compiler(void) {
    pthread_t threads[4];
    float numbers[] = {1, 2, 3, 4};
    for (int k = 0; k < 4; k++) pthread_create(threads + k, NULL, negate_by_stablehlo, numbers + k);
    for (int k = 0; k < 4; k++) assert(pthread_join(threads[k], NULL) == 0 && numbers[k] == -1 - k);
}

int main(void) {
    jit = tl_jit_new(2, 1 << 20, NULL);
    a_null_pointer_is_an_error();
    a_mistake_has_its_place();
    a_formula_takes_its_variables_in_the_order_declared();
    an_output_may_overlap_an_input_but_has_to_be_writable();
    a_fault_is_an_error_and_the_kernel_goes_on();
    threads_share_a_compiler();
    tl_jit_free(jit);
}
