//! What a device says about itself.

use ash::Device;
use ash::vk;
use triskel_tests::gpus;

#[test]
fn devices_are_honest_about_what_they_are() {
    for gpu in gpus() {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        unsafe { gpu.instance().get_physical_device_properties2(gpu.physical, &mut properties) };
        assert!(gpu.properties.device_name_as_c_str().unwrap().to_bytes().ends_with(b"(emulated)"), "{gpu}");
        assert_eq!(driver.driver_name_as_c_str().unwrap(), c"Triskel");
        assert_eq!((driver.driver_id.as_raw(), driver.conformance_version.major), (0, 0), "{gpu}");
    }
}

#[test]
fn every_device_has_the_promised_limits() {
    for gpu in gpus() {
        let limits = gpu.properties.limits;
        assert!(limits.max_push_constants_size >= 256 && limits.max_compute_shared_memory_size >= 32 << 10, "{gpu}");
        assert!(limits.max_per_stage_descriptor_storage_buffers >= 32, "{gpu}");
        assert!(limits.max_per_stage_descriptor_storage_images >= 16, "{gpu}");
        assert!(limits.max_per_stage_descriptor_sampled_images >= 64, "{gpu}");
    }
}

#[test]
fn a_feature_or_extension_that_is_not_offered_is_refused() {
    for gpu in gpus() {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let refusal = |info| unsafe { gpu.instance().create_device(gpu.physical, &info, None) }.err();
        let sparse = vk::PhysicalDeviceFeatures::default().sparse_binding(true);
        let mut replay =
            vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address_capture_replay(true);
        let rays = [ash::khr::ray_query::NAME.as_ptr()];
        assert_eq!(refusal(info.enabled_features(&sparse)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
        assert_eq!(refusal(info.push_next(&mut replay)), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
        assert_eq!(refusal(info.enabled_extension_names(&rays)), Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT));
    }
}

#[test]
fn private_data_belongs_to_one_object_and_one_slot() {
    for gpu in gpus() {
        let scope = gpu.scope();
        let slot =
            || scope.create(Device::create_private_data_slot, Device::destroy_private_data_slot, &Default::default());
        let (slots, buffers) = ([slot(), slot()], [(); 2].map(|()| scope.buffer(&[0u8]).handle));
        unsafe {
            gpu.set_private_data(buffers[0], slots[0], 77).unwrap();
            assert_eq!(buffers.map(|buffer| slots.map(|slot| gpu.get_private_data(buffer, slot))), [[77, 0], [0, 0]]);
        }
    }
}
