//! What to tell somebody whose program has an op that is out of scope.

pub(super) fn why_unsupported(name: &str) -> Option<&'static str> {
    Some(match name.split_once('.')?.1 {
        "custom_call" => {
            "it calls code outside the program. For Cholesky and triangular solves JAX gives plain ops with \
             `jit(f).trace(x).lower(lowering_platforms=(\"tpu\",))`"
        }
        "complex" | "conj" | "fft" => "there are no complex numbers",
        "uniform_quantize" | "uniform_dequantize" => "there are no quantized types",
        "real_dynamic_slice" | "set_dimension_size" => "shapes must be static",
        op if op.starts_with("dynamic_") && !op.ends_with("slice") => "shapes must be static",
        "after_all" | "create_token" | "infeed" | "outfeed" | "send" | "recv" => "a kernel only computes its results",
        "all_gather"
        | "all_reduce"
        | "all_to_all"
        | "collective_broadcast"
        | "collective_permute"
        | "partition_id"
        | "reduce_scatter"
        | "replica_id" => "there are no collectives, as a kernel runs in one process",
        _ => return None,
    })
}
