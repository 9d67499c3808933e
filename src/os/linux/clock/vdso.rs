//! Puts the program's clock into a process's vDSO, where libc, Go and Bun all look for the time functions.
//!
//! The code goes at the end of the mapping, which holds only padding and section headers, and the symbols are
//! pointed at it. Writing through `/proc/PID/mem` gives the process its own copy of the page.

use std::fs::{self, File};
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Sym, pid_t};
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol};

use super::offsets::{CREEP_BITS, OWN_CLOCKS, Offsets, WALL_CLOCKS};

/// The size of the code, with its table. It is less than any kernel's section headers take.
const CODE_BYTES: usize = 512;

/// The code starts with a table of 64-bit words: the three offsets, this one, and where each of `FUNCTIONS` starts.
const KERNEL_FUNCTION_WORD: usize = 3;

/// A symbol's name ends in one of these. arm64 has no `time`.
const FUNCTIONS: [&str; 3] = ["clock_gettime", "gettimeofday", "time"];

std::arch::global_asm!(
    #[cfg(target_arch = "x86_64")]
    include_str!("x86_64.s"),
    #[cfg(target_arch = "aarch64")]
    include_str!("aarch64.s"),
    size = const CODE_BYTES,
    creep = const CREEP_BITS,
    own = const OWN_CLOCKS,
    wall = const WALL_CLOCKS,
);

unsafe extern "C" {
    safe static tuirec_vdso_code: [[u8; 8]; CODE_BYTES / 8];
}

/// What to change in this kernel's vDSO. Places count from its start.
pub struct Patch {
    /// The ELF header, which tells this vDSO from a 32-bit program's.
    header: Vec<u8>,
    code_place: u64,
    kernel_function_place: u64,
    /// The place and the new value of each word that changes in the ELF tables.
    words: Vec<(u64, u64)>,
}

/// A process that has the clock.
pub struct Patched {
    memory: File,
    start: u64,
    code: u64,
}

impl Patch {
    pub fn for_this_kernel() -> io::Result<Self> {
        let unknown = || io::Error::other("the kernel's vDSO is missing, changed, or of an unknown layout");
        let image = own_vdso()?.ok_or_else(unknown)?;
        Self::of_image(&image).ok_or_else(unknown)
    }

    fn of_image(image: &[u8]) -> Option<Self> {
        let elf = ElfFile64::<NativeEndian>::parse(image).ok()?;
        let (segment, code_place) = (elf.segments().next()?, image.len().checked_sub(CODE_BYTES)? as u64);
        let (table, _) = elf.section_by_name(".dynsym")?.file_range()?;
        let (mut words, mut kernel_function_place) = (Vec::new(), None);
        for symbol in elf.dynamic_symbols() {
            let name = symbol.name().ok()?.trim_start_matches("__vdso_").trim_start_matches("__kernel_");
            let Some(function) = FUNCTIONS.iter().position(|known| *known == name) else { continue };
            if function == 0 {
                kernel_function_place = symbol.address().checked_sub(segment.address());
            }
            let start = u64::from_ne_bytes(tuirec_vdso_code[KERNEL_FUNCTION_WORD + 1 + function]);
            let value = symbol.index().0 * size_of::<Elf64_Sym>() + offset_of!(Elf64_Sym, st_value);
            words.push((table + value as u64, segment.address() + code_place + start));
        }
        // Some readers, such as rustix, refuse a symbol that lies outside the segment.
        let index = elf
            .elf_program_headers()
            .iter()
            .position(|header| std::ptr::eq(header, segment.elf_program_header()))?;
        let entry = elf.elf_header().e_phoff.get(NativeEndian) + (index * size_of::<Elf64_Phdr>()) as u64;
        for size in [offset_of!(Elf64_Phdr, p_filesz), offset_of!(Elf64_Phdr, p_memsz)] {
            words.push((entry + size as u64, image.len() as u64));
        }
        let (header, kernel_function_place) =
            (image[..size_of::<Elf64_Ehdr>()].to_vec(), kernel_function_place?);
        (segment.size() <= code_place).then_some(Self { header, code_place, kernel_function_place, words })
    }

    /// The process is stopped, and has just been forked or has just started a program.
    pub fn apply(&self, process: pid_t, offsets: Offsets) -> io::Result<Patched> {
        let memory = File::options().read(true).write(true).open(format!("/proc/{process}/mem"))?;
        let vector = fs::read(format!("/proc/{process}/auxv"))?;
        let (entries, _) = vector.as_chunks::<8>().0.as_chunks::<2>();
        let entry = entries.iter().find(|[key, _]| u64::from_ne_bytes(*key) == libc::AT_SYSINFO_EHDR);
        let start = entry.map(|[_, value]| u64::from_ne_bytes(*value)).ok_or(rustix::io::Errno::NOEXEC)?;
        let mut header = vec![0; self.header.len()];
        memory.read_exact_at(&mut header, start)?;
        if header != self.header {
            return Err(rustix::io::Errno::NOEXEC.into());
        }
        let mut code = tuirec_vdso_code;
        code[..KERNEL_FUNCTION_WORD].copy_from_slice(&words_of(offsets));
        code[KERNEL_FUNCTION_WORD] = (start + self.kernel_function_place).to_ne_bytes();
        memory.write_all_at(code.as_flattened(), start + self.code_place)?;
        for (place, value) in &self.words {
            memory.write_all_at(&value.to_ne_bytes(), start + place)?;
        }
        Ok(Patched { memory, start, code: start + self.code_place })
    }
}

impl Patched {
    /// The ceiling comes last: it is read first, and must not be seen beside an older lead.
    pub fn change(&self, from: Offsets, to: Offsets) -> io::Result<()> {
        let [lead, wall, ceiling] = words_of(to);
        if (from.lead, from.wall) != (to.lead, to.wall) {
            self.memory.write_all_at([lead, wall].as_flattened(), self.code)?;
        }
        if from.ceiling != to.ceiling {
            self.memory.write_all_at(&ceiling, self.code + 16)?;
        }
        Ok(())
    }

    /// Whether this address is in the kernel's own code, which makes a system call where the processor's counter is unfit.
    pub fn has_kernel_code_at(&self, address: u64) -> bool {
        (self.start..self.code).contains(&address)
    }
}

fn words_of(offsets: Offsets) -> [[u8; 8]; KERNEL_FUNCTION_WORD] {
    [offsets.lead, offsets.wall, offsets.ceiling].map(i64::to_ne_bytes)
}

fn own_vdso() -> io::Result<Option<Vec<u8>>> {
    let maps = fs::read("/proc/self/maps")?;
    let maps = String::from_utf8_lossy(&maps);
    let range = maps.lines().find(|line| line.ends_with(" [vdso]")).and_then(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        Some(u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?)
    });
    let Some(range) = range else { return Ok(None) };
    let mut image = vec![0; (range.end - range.start) as usize];
    File::open("/proc/self/mem")?.read_exact_at(&mut image, range.start)?;
    Ok(Some(image))
}
