<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS loses frames that do not fit its 512 KB shared-memory segment. This profile gives each process 64 MB,
  and keeps UDP so that other machines are still reached. The camera drivers' processes need it too:
    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml
  It names no peers or addresses, so ROS_AUTOMATIC_DISCOVERY_RANGE still decides who is found.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>network</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <discovery_config>
          <!-- A missed announcement otherwise delays a starting rig by three seconds. -->
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
