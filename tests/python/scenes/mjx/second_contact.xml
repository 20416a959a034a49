<!-- A sensor of any contact, where the first of two balls is in the air and the second is on the floor. -->
<mujoco model="second_contact">
  <default><joint type="slide"/><geom size="0.1" conaffinity="0"/></default>
  <worldbody>
    <geom type="plane" size="1 1 1" conaffinity="1"/>
    <body pos="0 0 0.5"><joint/><geom/></body>
    <body pos="1 0 0.099"><joint/><geom/></body>
  </worldbody>
  <sensor><contact data="found dist"/></sensor>
</mujoco>
