//! An open device.

use ash::{khr, vk};
use once_cell::sync::Lazy;
use std::ffi::CStr;
use std::ops::Deref;
use std::rc::Rc;

struct Instance(ash::Instance);

pub struct Gpu {
    /// As in `TRISKEL_DEVICE`.
    pub name: String,
    pub properties: vk::PhysicalDeviceProperties,
    pub physical: vk::PhysicalDevice,
    pub queue: vk::Queue,
    device: ash::Device,
    instance: Rc<Instance>,
}

/// What `VK_KHR_pipeline_executable_properties` says about a pipeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Executable {
    /// The name of the strategy that gave the code.
    pub strategy: String,
    /// Fractions are rounded up.
    pub statistics: Vec<(String, u64)>,
    /// The strategies that failed, each with its reason.
    pub fallbacks: Vec<(String, String)>,
    pub ir: String,
    pub assembly: String,
}

impl Executable {
    pub fn statistic(&self, name: &str) -> u64 {
        let found = self.statistics.iter().find(|statistic| statistic.0 == name);
        found.unwrap_or_else(|| panic!("no statistic {name:?} in {:?}", self.statistics)).1
    }
}

impl Gpu {
    /// The devices that the environment leads the loader to.
    pub fn open_all(robust: bool) -> Vec<Gpu> {
        static ENTRY: Lazy<ash::Entry> = Lazy::new(|| unsafe { ash::Entry::load() }.expect("the Vulkan loader"));
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = Rc::new(Instance(unsafe { ENTRY.create_instance(&info, None) }.expect("an instance")));
        let physicals = unsafe { instance.0.enumerate_physical_devices() }.expect("physical devices");
        assert!(!physicals.is_empty(), "the loader found no device");
        physicals.into_iter().map(|physical| Gpu::open(instance.clone(), physical, robust)).collect()
    }

    fn open(instance: Rc<Instance>, physical: vk::PhysicalDevice, robust: bool) -> Gpu {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut listings = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
        let features = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        let mut features = features.push_next(&mut v13).push_next(&mut listings);
        unsafe { instance.0.get_physical_device_features2(physical, &mut features) };
        let v10 = features.features.robust_buffer_access(robust);
        v13.robust_image_access = robust.into();
        (v11.p_next, v12.p_next, v13.p_next, listings.p_next) = Default::default();

        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [khr::pipeline_executable_properties::NAME.as_ptr()];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let info = info.enabled_features(&v10).push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
        let device =
            unsafe { instance.0.create_device(physical, &info.push_next(&mut listings), None) }.expect("a device");
        let properties = unsafe { instance.0.get_physical_device_properties(physical) };
        let full_name = text(properties.device_name_as_c_str());
        let name = full_name.trim_start_matches("Triskel ").split(':').next().unwrap().to_owned();
        Gpu { name, properties, physical, queue: unsafe { device.get_device_queue(0, 0) }, device, instance }
    }

    pub fn instance(&self) -> &ash::Instance {
        &self.instance.0
    }

    /// The sizes that a pipeline may require.
    pub fn subgroup_sizes(&self) -> Vec<u32> {
        let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut v13);
        unsafe { self.instance().get_physical_device_properties2(self.physical, &mut properties) };
        (v13.min_subgroup_size..=v13.max_subgroup_size).filter(|size| size.is_power_of_two()).collect()
    }

    pub fn executable(&self, pipeline: vk::Pipeline) -> Executable {
        let api = khr::pipeline_executable_properties::Device::new(self.instance(), self);
        let all = unsafe { api.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline)) };
        let strategy = text(all.unwrap()[0].description_as_c_str()).split('"').nth(1).unwrap().to_owned();
        let mut executable = Executable { strategy, ..Executable::default() };

        let which = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        for statistic in unsafe { api.get_pipeline_executable_statistics(&which) }.unwrap() {
            let name = text(statistic.name_as_c_str());
            match name.strip_prefix("Fallback from ") {
                Some(strategy) => executable.fallbacks.push((strategy.into(), text(statistic.description_as_c_str()))),
                None if statistic.format == vk::PipelineExecutableStatisticFormatKHR::FLOAT64 => {
                    executable.statistics.push((name, unsafe { statistic.value.f64 }.ceil() as u64));
                }
                None => executable.statistics.push((name, unsafe { statistic.value.u64 })),
            }
        }

        let mut listings = unsafe { api.get_pipeline_executable_internal_representations(&which) }.unwrap();
        let mut buffers: Vec<_> = listings.iter().map(|listing| vec![0u8; listing.data_size]).collect();
        listings.iter_mut().zip(&mut buffers).for_each(|(listing, buffer)| listing.p_data = buffer.as_mut_ptr().cast());
        let fill = api.fp().get_pipeline_executable_internal_representations_khr;
        unsafe { fill(self.handle(), &which, &mut (listings.len() as u32), listings.as_mut_ptr()) }.result().unwrap();
        for (listing, buffer) in listings.iter().zip(&buffers) {
            let place =
                if listing.name_as_c_str().unwrap() == c"IR" { &mut executable.ir } else { &mut executable.assembly };
            *place = text(CStr::from_bytes_with_nul(buffer));
        }
        executable
    }
}

fn text(string: Result<&CStr, impl std::fmt::Debug>) -> String {
    string.unwrap().to_str().unwrap().to_owned()
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl std::fmt::Display for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&self.name)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        unsafe { self.device.destroy_device(None) };
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe { self.0.destroy_instance(None) };
    }
}
