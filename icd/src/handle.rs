//! A handle is the address of a box that holds a header and a shared object.

use crate::valid::{Out, Valid};
use crate::{command::CommandPool, descriptor, device, instance};
use ash::vk::{self, Handle};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ptr::NonNull;
use std::sync::Arc;
use triskel_driver::{self as driver, Result};

pub trait Object: Sized {
    type Handle: Handle + Copy;
}

pub trait ObjectHandle: Handle + Copy {
    type Object: Object<Handle = Self>;
}

macro_rules! objects {
    ($($handle:ident => $object:ty,)+) => {$(
        impl Object for $object {
            type Handle = vk::$handle;
        }

        impl ObjectHandle for vk::$handle {
            type Object = $object;
        }
    )+};
}

objects! {
    Instance => instance::Instance,
    PhysicalDevice => driver::PhysicalDevice,
    Device => device::Device,
    Queue => driver::Queue,
    PrivateDataSlot => device::PrivateDataSlot,
    DeviceMemory => driver::Memory,
    Buffer => driver::Buffer,
    BufferView => driver::BufferView,
    Image => driver::Image,
    ImageView => driver::ImageView,
    Sampler => driver::Sampler,
    DescriptorSetLayout => driver::SetLayout,
    DescriptorPool => descriptor::DescriptorPool,
    DescriptorSet => driver::DescriptorSet,
    DescriptorUpdateTemplate => descriptor::Template,
    ShaderModule => driver::ShaderModule,
    PipelineLayout => driver::PipelineLayout,
    PipelineCache => driver::PipelineCache,
    Pipeline => driver::Pipeline,
    CommandPool => CommandPool,
    CommandBuffer => driver::CommandBuffer,
    Fence => driver::Fence,
    Semaphore => driver::Semaphore,
    Event => driver::Event,
    QueryPool => driver::QueryPool,
}

#[repr(C)]
pub struct Header {
    /// The loader checks for its magic number, then keeps its dispatch table here.
    loader: std::cell::UnsafeCell<usize>,
    /// By the number of the slot.
    pub private_data: Mutex<FxHashMap<u64, u64>>,
}

const LOADER_MAGIC: usize = 0x01CD_C0DE;

#[repr(C)]
struct Boxed<T> {
    header: Header,
    object: Arc<T>,
}

/// Keeps a handle alive.
pub struct Owned<T>(NonNull<Boxed<T>>);

impl<T: Object> Owned<T> {
    pub fn new(object: impl Into<Arc<T>>) -> Owned<T> {
        let header = Header { loader: LOADER_MAGIC.into(), private_data: Mutex::default() };
        Owned(Box::leak(Box::new(Boxed { header, object: object.into() })).into())
    }

    /// # Safety
    /// The application is giving the handle up.
    pub unsafe fn take(handle: T::Handle) -> Option<Owned<T>> {
        NonNull::new(handle.as_raw() as *mut Boxed<T>).map(Owned)
    }

    pub fn handle(&self) -> T::Handle {
        T::Handle::from_raw(self.0.as_ptr() as u64)
    }

    pub fn object(&self) -> &Arc<T> {
        // SAFETY: the box lives as long as its owner.
        unsafe { &self.0.as_ref().object }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box, and it has one owner.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

// SAFETY: the driver never touches the loader's word, and the rest is a mutex and an `Arc`.
unsafe impl<T: Send + Sync> Send for Owned<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Owned<T> {}

/// # Safety
/// The handle is null, or alive for `'a`.
pub unsafe fn borrow<'a, T: Object>(handle: T::Handle) -> Option<&'a Arc<T>> {
    // SAFETY: the caller's promise.
    unsafe { (handle.as_raw() as *const Boxed<T>).as_ref() }.map(|boxed| &boxed.object)
}

impl<H: ObjectHandle> Valid<H> {
    pub fn optional(&self) -> Option<&Arc<H::Object>> {
        // SAFETY: a valid handle is null or alive.
        unsafe { borrow(**self) }
    }

    pub fn object(&self) -> &Arc<H::Object> {
        self.optional().expect("the application passed a null handle")
    }
}

impl Valid<u64> {
    /// The header of a handle of any type.
    pub fn header(&self) -> &Header {
        // SAFETY: a valid handle is alive, and every box starts with a header.
        unsafe { (**self as *const Header).as_ref() }.expect("the application passed a null handle")
    }
}

impl<H: ObjectHandle> Out<H> {
    /// Hands a new object to the application.
    pub fn create(&self, object: H::Object) -> Result<()> {
        self.create_at(0, object);
        Ok(())
    }

    pub fn create_at(&self, index: usize, object: H::Object) {
        let owned = Owned::<H::Object>::new(object);
        self.set_at(index, owned.handle());
        std::mem::forget(owned);
    }
}

/// Handles that end with their pool.
pub struct Pool<T>(Mutex<FxHashMap<u64, Owned<T>>>);

impl<T: Object> Pool<T> {
    pub fn new() -> Pool<T> {
        Pool(Mutex::default())
    }

    pub fn add(&self, object: T) -> T::Handle {
        let owned = Owned::new(object);
        let handle = owned.handle();
        self.0.lock().insert(handle.as_raw(), owned);
        handle
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub fn for_each(&self, visit: impl Fn(&T)) {
        self.0.lock().values().for_each(|owned| visit(owned.object()));
    }

    pub fn free(&self, handles: &[T::Handle]) {
        let mut members = self.0.lock();
        handles.iter().for_each(|handle| drop(members.remove(&handle.as_raw())));
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
