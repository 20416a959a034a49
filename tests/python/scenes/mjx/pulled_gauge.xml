<!-- A force sensor on a body that a tendon pulls across its joint. -->
<mujoco model="pulled_gauge">
  <worldbody>
    <site name="wall" pos="0 1 0"/>
    <body><joint type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/><site name="gauge"/></body>
  </worldbody>
  <tendon><spatial stiffness="10" springlength="0.5"><site site="wall"/><site site="gauge"/></spatial></tendon>
  <sensor><force site="gauge"/></sensor>
</mujoco>
