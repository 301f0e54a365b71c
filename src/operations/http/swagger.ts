// The build puts @nestjs/swagger into this file. As a dependency, it would bring every application an install script.
export {
  ApiBearerAuth,
  ApiBody,
  ApiExtension,
  ApiExtraModels,
  ApiOperation,
  ApiProperty,
  ApiResponse,
  ApiTags,
  DocumentBuilder,
  getSchemaPath,
  IntersectionType,
  SwaggerModule,
} from '@nestjs/swagger';
export type * from '@nestjs/swagger';
