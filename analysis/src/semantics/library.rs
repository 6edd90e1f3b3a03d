//! The functions that LLVM knows by their names: those of the C library, and a few runtimes'.

use crate::ir::{Attr, CallSite, Type};
use crate::source::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LibraryCall {
    Malloc,
    Calloc,
    Realloc,
    Free,
    MemCpy,
    MemMove,
    MemSet,
    MemCmp,
    BCmp,
    StrLen,
    /// `ffs`, `ffsl` and `ffsll`.
    FindFirstSet,
    Abs,
    /// It reads or writes a stream, or ends the program. An optimiser may call another in its place,
    /// but knows nothing of its result.
    Io,
    /// An optimiser may know anything about it.
    Other,
}

const IO: &str = "
    abort exit _exit _Exit __assert_fail __assert_rtn fclose fflush fgetc fgets fiprintf fopen fprintf fputc
    fputs fread fscanf fwrite getc getchar gets iprintf perror printf putc putchar puts rand scanf srand
    vfprintf vfscanf vprintf vscanf __isoc99_scanf __isoc23_scanf __isoc99_fscanf __isoc23_fscanf";

const OTHERS: &str = "
    abs access aligned_alloc atexit atof atoi atol atoll bcmp bcopy bzero calloc chmod chown clearerr closedir
    ctermid execl execle execlp execv execvP execve execvp execvpe fdopen feof ferror ffs ffsl ffsll fgetpos
    fileno flockfile fls flsl flsll fork free fseek fseeko fsetpos fstat fstatvfs ftell ftello ftrylockfile
    funlockfile getenv getitimer getlogin_r getpwnam gettimeofday htonl htons isascii isdigit labs lchown llabs
    lstat malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr memset mkdir mktime ntohl ntohs
    open opendir pclose popen posix_memalign pread pvalloc pwrite qsort read readlink realloc reallocarray
    reallocf realpath remove rename rewind rmdir setbuf setitimer setvbuf siprintf snprintf sprintf sscanf stat
    statvfs stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strlcat strlcpy strlen
    strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtof strtok
    strtok_r strtol strtold strtoll strtoul strtoull strxfrm system times tmpfile toascii uname ungetc unlink
    unsetenv utime utimes valloc vsnprintf vsprintf vsscanf wcslen write";

/// Each also with `f` or `l` after it.
const MATHS: &str = "
    acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf exp exp10 exp2 expm1 fabs fdim
    floor fma fmax fmaximum_num fmin fminimum_num fmod frexp hypot ilogb ldexp lgamma llrint llround log log10
    log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round
    roundeven scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// Reserved names, C++'s `new` and `delete` in two manglings, and the names of runtimes.
const PREFIXES: [&str; 10] =
    ["__", "_IO_", "_Znw", "_Zna", "_Zdl", "_Zda", "??", "objc_", "omp_", "vec_"];

impl LibraryCall {
    /// What a call is, by its callee's name and its own type.
    pub fn of(site: &CallSite<'_>, callee: Name) -> Option<LibraryCall> {
        let attributes = site.attributes();
        if attributes.has(Attr::NoBuiltin) && !attributes.has(Attr::Builtin) {
            return None;
        }
        if site.callee.is_some_and(|callee| callee.global.linkage.is_local()) {
            return None;
        }
        let name = callee.as_str().trim_start_matches("\\01_");
        if let Some(exact) = LibraryCall::exact(name, site.call.ty) {
            return Some(exact);
        }
        let is_in = |list: &str, name: &str| list.split_whitespace().any(|known| known == name);
        let stem = name.trim_end_matches("_unlocked").trim_end_matches("64");
        if is_in(IO, stem) {
            return Some(LibraryCall::Io);
        }
        let is_known = is_in(OTHERS, stem)
            || is_in(MATHS, name)
            || name.strip_suffix(['f', 'l']).is_some_and(|stem| is_in(MATHS, stem))
            || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || name.starts_with("memset_pattern")
            || attributes.has(Attr::AllocKind)
            || attributes.has(Attr::AllocSize);
        is_known.then_some(LibraryCall::Other)
    }

    fn exact(name: &str, ty: Type) -> Option<LibraryCall> {
        // A letter for the result and for each parameter: pointer, integer or void.
        let (call, signature) = match name {
            "malloc" => (LibraryCall::Malloc, "pi"),
            "calloc" => (LibraryCall::Calloc, "pii"),
            "realloc" => (LibraryCall::Realloc, "ppi"),
            "free" => (LibraryCall::Free, "vp"),
            "memcpy" => (LibraryCall::MemCpy, "pppi"),
            "memmove" => (LibraryCall::MemMove, "pppi"),
            "memset" => (LibraryCall::MemSet, "ppii"),
            "memcmp" => (LibraryCall::MemCmp, "ippi"),
            "bcmp" => (LibraryCall::BCmp, "ippi"),
            "strlen" => (LibraryCall::StrLen, "ip"),
            "ffs" | "ffsl" | "ffsll" => (LibraryCall::FindFirstSet, "ii"),
            "abs" | "labs" | "llabs" => (LibraryCall::Abs, "ii"),
            _ => return None,
        };
        let ty = ty.as_function().filter(|ty| !ty.variadic)?;
        let letter = |ty: &Type| match *ty {
            Type::VOID => 'v',
            ty if ty.address_space() == Some(0) => 'p',
            ty if matches!(ty.integer_bits(), Some(16 | 32 | 64)) => 'i',
            _ => '?',
        };
        let letters = [&ty.result].into_iter().chain(&ty.parameters).map(letter);
        letters.eq(signature.chars()).then_some(call)
    }
}
