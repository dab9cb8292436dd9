//! Zeroed memory straight from the system, in huge pages where it has them.
#![allow(unsafe_code)]

use invar_backend::Stop;
use memmap2::MmapMut;

use crate::watch::{Lease, Watch};

/// The words in a huge page.
pub const HUGE_PAGE: usize = 1 << 18;

/// Aligned to a page.
pub struct Pages(MmapMut);

impl Pages {
    pub fn zeroed(words: usize) -> Result<Self, Stop> {
        let pages = Self(MmapMut::map_anon(8 * words).map_err(|_| Stop::Memory)?);
        pages.prefer_huge();
        Ok(pages)
    }

    fn prefer_huge(&self) {
        #[cfg(target_os = "linux")]
        if self.len() >= HUGE_PAGE {
            // Only advice: small pages work too.
            let _ = self.0.advise(memmap2::Advice::HugePage);
        }
    }

    /// Gives the memory of these words back. Their values are lost.
    pub fn release(&mut self, words: std::ops::Range<usize>) {
        #[cfg(unix)]
        // SAFETY: nothing else borrows the pages, and any bits are valid words.
        let _ = unsafe {
            self.0.unchecked_advise_range(
                memmap2::UncheckedAdvice::DontNeed,
                8 * words.start,
                8 * words.len(),
            )
        };
    }

    #[cfg(target_os = "linux")]
    fn grow(&mut self, words: usize) -> Result<(), Stop> {
        // SAFETY: the mapping has no file that it could outgrow, and nothing else borrows it.
        unsafe {
            self.0
                .remap(8 * words, memmap2::RemapOptions::new().may_move(true))
        }
        .map_err(|_| Stop::Memory)?;
        self.prefer_huge();
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn grow(&mut self, words: usize) -> Result<(), Stop> {
        let old = std::mem::replace(self, Self::zeroed(words)?);
        self[..old.len()].copy_from_slice(&old);
        Ok(())
    }
}

impl std::ops::Deref for Pages {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Starts to load the item at this index, if there is one.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch has no effect but on timing, at any address.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// A list that grows in place, and counts against the memory limit.
pub struct WordList<'a> {
    pages: Pages,
    len: usize,
    /// The most words that it has had room for.
    touched: usize,
    lease: Lease<'a>,
}

impl<'a> WordList<'a> {
    pub fn new(watch: &'a Watch<'a>) -> Result<Self, Stop> {
        Ok(Self {
            pages: Pages::zeroed(1 << 12)?,
            len: 0,
            touched: 0,
            lease: Lease::new(watch),
        })
    }

    /// Room for `words` more, of which [`WordList::accept`] takes the first into the list.
    pub fn spare(&mut self, words: usize) -> Result<&mut [u64], Stop> {
        let end = self.len + words;
        if end > self.touched {
            self.touched = end.next_multiple_of(1 << 12);
            self.lease.resize(8 * self.touched)?;
            if self.touched > self.pages.len() {
                self.pages.grow(self.touched.next_power_of_two())?;
            }
        }
        Ok(&mut self.pages[self.len..end])
    }

    pub fn accept(&mut self, words: usize) {
        self.len += words;
    }

    pub fn extend(&mut self, words: &[u64]) -> Result<(), Stop> {
        self.spare(words.len())?.copy_from_slice(words);
        self.accept(words.len());
        Ok(())
    }

    pub fn remove_first(&mut self, words: usize) {
        self.pages.copy_within(words..self.len, 0);
        self.len -= words;
    }
}

impl std::ops::Deref for WordList<'_> {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.pages[..self.len]
    }
}
