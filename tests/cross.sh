#!/bin/sh
# Compiles every workload's programs for GPUs that are not at hand, mostly with their makers'
# compilers. It fails on an error, and on AMD on a spill in a peak kernel. Nothing is run.
#
# Usage: cross.sh WRITE_PROGRAMS [GPU...]; `make cross` does this.
set -eu
CLANG=${CLANG:-clang-19}
PEAK_WORKLOADS="matrix fp16 fp32 fp64 mixed int8 int16 int24 int32 int64"
work=build/cross
tools=build/tools/cross
libraries=$tools/usr/lib/x86_64-linux-gnu

# Installing Intel's package would register its driver, so these are only unpacked.
unpack_tools() (
    mkdir -p "$tools"
    cd "$tools"
    apt-get download -qq rocm-device-libs intel-opencl-icd libigc1 libigdfcl1 libigdgmm12 \
        libopencl-clang14 libllvmspirvlib14 libllvm14 libclang-cpp14
    for archive in ./*.deb; do
        dpkg -x "$archive" .
        rm "$archive"
    done
)

# The defaults and the suites' members, and then the kernels that those do not choose.
list_runs() {
    echo '* {}'
    echo 'gemm {"m": 4099, "beta": 1}'
    echo 'gemm {"m": 1, "n": 4096, "k": 4096}'
    echo 'gemm {"m": 27, "n": 1259, "k": 11469}'
    echo 'gemm {"m": 31, "n": 4097, "k": 4097, "precision": "bf16"}'
    echo 'gemm {"m": 300, "trans_a": true, "precision": "fp64"}'
    echo 'gemm {"m": 300, "variant": "portable"}'
}

# AMD's built-in functions, as for the nearest GPU that Debian's copy of them knows.
amd_libraries() {
    case $gpu in
    gfx9*) family="oclc_isa_version_940 oclc_wavefrontsize64_on" ;;
    *) family="oclc_isa_version_1036 oclc_wavefrontsize64_off" ;;
    esac
    for name in opencl ocml ockl oclc_abi_version_500 oclc_correctly_rounded_sqrt_off \
        oclc_daz_opt_off oclc_finite_only_off oclc_unsafe_math_off $family; do
        echo "-Xclang -mlink-builtin-bitcode -Xclang $libraries/amdgcn/bitcode/$name.bc"
    done
}

compile_for_amd() {
    # shellcheck disable=SC2046 # lists of options
    "$CLANG" -x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu="$gpu" -nogpulib -O3 \
        $(amd_libraries) $(cat "$1.options") -S -o "$1.s" "$1.cl" || return 1
    workload=$(basename "${1%-*}")
    case " $PEAK_WORKLOADS " in
    *" $workload "*) ! grep -E 'gpr_spill_count: +[1-9]|private_segment_fixed_size: +[1-9]' "$1.s" ;;
    esac
}

compile_for_intel() {
    LD_LIBRARY_PATH=$libraries "$tools/usr/bin/ocloc" compile -q \
        -device "$gpu" -file "$1.cl" -options "$(cat "$1.options")" -out_dir "$work/$gpu"
}

# NVIDIA's own compiler comes only with its driver. This one checks all but the text of inline PTX.
compile_for_nvidia() {
    # shellcheck disable=SC2046 # a list of options
    "$CLANG" -x cl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl -march="$gpu" -Dasm=__asm__ \
        $(cat "$1.options") -fsyntax-only "$1.cl"
}

write_programs=$1
shift
[ $# -gt 0 ] || set -- gfx942 gfx1100 dg2-g10 pvc sm_80 sm_90
[ -x "$tools/usr/bin/ocloc" ] || unpack_tools
failures=0
for gpu; do
    case $gpu in
    gfx*) compile=compile_for_amd ;;
    sm_*) compile=compile_for_nvidia ;;
    *) compile=compile_for_intel ;;
    esac
    rm -rf "${work:?}/$gpu"
    mkdir -p "$work/$gpu"
    list_runs | "$write_programs" "$gpu" "$work/$gpu"
    count=0
    for source in "$work/$gpu"/*.cl; do
        count=$((count + 1))
        "$compile" "${source%.cl}" >"$work/$gpu/log" 2>&1 && continue
        echo "$source failed:"
        head -n 20 "$work/$gpu/log"
        failures=$((failures + 1))
    done
    echo "$gpu: $count programs"
done
[ "$failures" = 0 ]
