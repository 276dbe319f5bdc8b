<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>fusion_core</name>
  <version>0.2.0</version>
  <description>Runtime logic and models of the sensor fusion rigs, free of ROS and torch.</description>
  <maintainer email="maintainers@users.noreply.sensorfusion.example">Sensorfusion maintainers</maintainer>
  <license file="LICENSE">AGPL-3.0-only</license>

  <!-- The rest, and newer releases of these, come from pip: see setup.cfg. -->
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
