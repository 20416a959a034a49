<!-- Every type of row of a pyramidal model, in another order than MJX keeps them, with absent ones in between. -->
<mujoco model="every_row">
  <default><geom size="0.1" mass="1" contype="0" conaffinity="0"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 1" conaffinity="1" condim="1"/>
    <body pos="0 1 1"><joint name="a" type="slide" range="0.001 1" frictionloss="0.5"/><geom contype="1" condim="3"/></body>
    <body name="follower" pos="0 2 1"><joint name="b" type="slide" range="-1 1"/><geom/></body>
    <body name="hung" pos="0 3 1"><joint type="slide"/><geom/></body>
    <body pos="0 4 1"><joint type="ball" range="0 10"/><geom pos="0.1 0 0"/></body>
    <body pos="0 0 0.1002"><freejoint/><geom contype="1" condim="3"/><site name="skin" size="0.11"/></body>
    <body pos="1 0 0.1005"><joint type="slide"/><geom contype="1" condim="1" gap="0.01"/></body>
  </worldbody>
  <tendon>
    <fixed name="sum" range="0.002 1" frictionloss="0.1"><joint joint="b" coef="2"/></fixed>
  </tendon>
  <equality>
    <joint joint1="a" active="false"/>
    <joint joint1="b" joint2="a"/>
    <connect body1="hung" body2="follower" anchor="0 0 0"/>
  </equality>
  <actuator><motor joint="a" gear="5" ctrlrange="-1 1"/></actuator>
  <sensor><accelerometer site="skin"/><touch site="skin"/></sensor>
  <keyframe><key qpos="0 0 0 0.996 0 0.0894 0 0 0 0.1002 1 0 0 0 0"/></keyframe>
</mujoco>
