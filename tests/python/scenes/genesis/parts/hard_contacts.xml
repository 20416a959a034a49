<mujoco>
  <default><geom solimp="0.99 0.999 0.001"/></default>
</mujoco>
