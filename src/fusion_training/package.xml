<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>fusion_training</name>
  <version>0.2.0</version>
  <description>Training, evaluation and export of the sensor fusion rigs' models, free of ROS.</description>
  <maintainer email="maintainers@users.noreply.sensorfusion.example">Sensorfusion maintainers</maintainer>
  <license file="LICENSE">AGPL-3.0-only</license>

  <!-- torch, Ultralytics and the rest come from pip: see setup.cfg. -->
  <exec_depend>fusion_core</exec_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
