# docker build --build-arg ROS_DISTRO=jazzy -t fusion .      (or humble, lyrical)
# docker run --rm --net=host --ipc=host fusion ros2 launch fusion_nodes uav.launch.py
# This file has not been built by its authors.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base

RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-dev python3-venv "ros-${ROS_DISTRO}-vision-msgs" \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/fusion
COPY . .
RUN /ros_entrypoint.sh scripts/setup.sh runtime

ENTRYPOINT ["/ros_entrypoint.sh", "bash", "-c", "source setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "fusion_nodes", "uav.launch.py"]
